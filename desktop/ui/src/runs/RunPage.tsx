import { FileDiff, RotateCw, SearchX } from "lucide-react";
import { useCallback, useState, type ReactNode } from "react";
import { useAction, useEffort } from "../api/actions";
import { call, keyed, newKey } from "../api/call";
import { useMayControl, useRun } from "../api/queries";
import type { Run } from "../api/types";
import { spent } from "../format";
import { useGraph } from "../graph/later";
import { Confirm } from "../parts/Dialog";
import { Choice } from "../parts/Form";
import { usePhone } from "../parts/hooks";
import { Empty, Failure, Loaded, Loading, Page } from "../parts/Page";
import { Split } from "../parts/Split";
import { Badge, mostTelling, stateOf, stateOfRun, StatusIcon, toneOf } from "../parts/Status";
import { Elapsed, When } from "../parts/Time";
import { ReviewPage } from "../review/ReviewPage";
import { reviewedLast } from "../review/scope";
import { link, reviewLink, taskLink, useOption, usePlace } from "../router";
import { TaskPanel } from "../task/TaskPanel";
import { Progress } from "./Progress";
import { lastList } from "./RunsPage";
import { Timeline, type TasksProps } from "./Timeline";

interface Props {
  id: string;
  taskName?: string;
  reviewing: boolean;
}

export function RunPage({ id, taskName, reviewing }: Props): ReactNode {
  const { data: run, error } = useRun(id);
  useGraph(!usePhone() && !reviewing); // so that it is fetched beside the run, and not after it
  if (!run) {
    return (
      <Page title={id} parent={lastList()}>
        {error ? <Failure error={error} /> : <Loading />}
      </Page>
    );
  }
  const task = reviewing && run.tasks.find(({ name }) => name === taskName);
  return task ? <ReviewPage key={task.name} run={run} task={task} /> : <RunView run={run} taskName={taskName} />;
}

function RunView({ run, taskName }: { run: Run; taskName?: string }): ReactNode {
  const phone = usePhone();
  const { query } = usePlace();
  const [view, setView] = useOption("view", ["graph", "timeline"], phone ? "timeline" : "graph");
  const [panel, setPanel] = useOption("panel", ["beside", "full"], "beside");
  const [suggested] = useState(() => mostTelling(run.tasks)?.name);
  const alone = run.tasks.length === 1;
  const chosen = taskName || (phone && !alone ? undefined : suggested);
  const task = run.tasks.find(({ name }) => name === chosen);
  const mayControl = useMayControl(run);
  const title = run.title ?? run.workflow;

  // A link to another task keeps the view of the run as it is.
  const [viewed, folds, filter] = ["view", "folds", "filter"].map((name) => query.get(name));
  const linkTo = useCallback(
    (name: string) => taskLink(run.id, name, { view: viewed, folds, filter }),
    [run.id, viewed, folds, filter],
  );

  const fill =
    phone || alone ? undefined : { on: panel === "full", toggle: () => setPanel(panel === "full" ? "beside" : "full") };
  const side = task ? (
    <TaskPanel key={task.name} run={run} task={task} mayControl={mayControl} fill={fill} />
  ) : (
    <Empty icon={SearchX} title={`This run has no task named “${chosen}”`}>
      <a href={link("runs", run.id)}>Show the run</a>
    </Empty>
  );
  if (phone && chosen && !alone) {
    return (
      <Page title={chosen} parent={{ name: title, href: linkTo("") }} layout="fill">
        {side}
      </Page>
    );
  }
  const tasks =
    view === "graph" ? (
      <LaterGraph run={run} chosen={chosen} focus={chosen ?? suggested} linkTo={linkTo} />
    ) : (
      <Timeline run={run} chosen={chosen} linkTo={linkTo} />
    );
  const reviewed = reviewedLast(run);
  return (
    <Page
      title={title}
      parent={lastList()}
      layout="fill"
      aside={!alone && (phone ? <StatusIcon state={stateOfRun(run)} /> : <Badge state={stateOfRun(run)} />)}
      actions={
        <>
          {mayControl && <Controls run={run} />}
          {reviewed && (
            <a className="button primary" href={reviewLink(run.id, reviewed.name)}>
              <FileDiff className="roomy" />
              Review
            </a>
          )}
        </>
      }
    >
      <div className={alone ? "toolbar roomy" : "toolbar"}>
        {!alone && <Progress counts={run.counts} />}
        <Facts run={run} />
        {!alone && (
          <>
            <Attention run={run} chosen={chosen} linkTo={linkTo} />
            <Choice label="View" look="segments" options={["graph", "timeline"]} value={view} onChange={setView} />
          </>
        )}
      </div>
      {alone || fill?.on ? side : phone ? tasks : <Split name="run" first={tasks} second={side} />}
    </Page>
  );
}

function LaterGraph(props: TasksProps & { focus?: string }): ReactNode {
  return <Loaded query={useGraph()}>{({ Graph }) => <Graph {...props} />}</Loaded>;
}

function Facts({ run }: { run: Run }): ReactNode {
  const params = Object.entries(run.params ?? {}).filter(([name]) => name !== "prompt");
  return (
    <p className="facts grow">
      <code className="roomy">{run.id}</code>
      {run.title && <span className="roomy">{run.workflow}</span>}
      <span className="clip">
        {run.submitter.name}, <When time={run.started_at} />
      </span>
      <Elapsed of={run} />
      {run.usage && <span>{spent(run.usage)}</span>}
      {params.slice(0, 6).map(([name, value]) => (
        <span key={name} className="clip param roomy" title={value}>
          {name}={value.slice(0, 100)}
        </span>
      ))}
    </p>
  );
}

const needful = ["waiting", "failed", "unreachable"] as const;

/** Leads to the tasks that need someone, one after another. */
function Attention({ run, chosen, linkTo }: TasksProps): ReactNode {
  const unfinished = run.tasks.filter(({ status }) => status !== "completed");
  return needful.map((state) => {
    const tasks = unfinished.filter((task) => stateOf(task) === state);
    const next = tasks[(tasks.findIndex(({ name }) => name === chosen) + 1) % tasks.length];
    return (
      next && (
        <a
          key={state}
          className={`attention badge ${toneOf(state)}`}
          href={linkTo(next.name)}
          title={`Go to ${next.name}`}
        >
          {tasks.length.toLocaleString("en")} {state} →
        </a>
      )
    );
  });
}

function Controls({ run: { id, status, cancelling = false } }: { run: Run }): ReactNode {
  // Cancelling twice does more than once does, so each has a key of its own.
  const [key, setKey] = useState(newKey);
  const cancel = useEffort(() => call("POST /api/runs/{id}/cancel", { id }, keyed(`${key}-${cancelling}`)), {
    changes: "GET /api/runs/{id}",
  });
  const retry = useAction("POST /api/runs/{id}/retry", "GET /api/runs/{id}");
  if (status === "running") {
    return (
      <Confirm
        verb={cancelling ? "Stop now" : "Cancel run"}
        question={cancelling ? "Stop the clean-up too?" : "Cancel this run?"}
        busy={cancel.busy}
        onConfirm={() => cancel.start(undefined, () => setKey(newKey))}
      >
        {cancelling
          ? "The run is being cancelled. This also stops any task that cleans up after it."
          : "Running tasks are stopped, and the rest do not start, apart from any that clean up. A retry keeps the tasks that have completed."}
      </Confirm>
    );
  }
  return (
    status !== "completed" && (
      <button aria-busy={retry.busy} onClick={() => retry.start({ id })}>
        <RotateCw />
        Retry
      </button>
    )
  );
}
