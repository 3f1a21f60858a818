import { RotateCw } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useAction, useMay, useRun, useStatus } from "../api/queries";
import type { Run, Task, TaskStatus } from "../api/types";
import { spent } from "../format";
import { Confirm } from "../parts/Dialog";
import { Choice } from "../parts/Form";
import { usePhone } from "../parts/hooks";
import { Failure, Page } from "../parts/Page";
import { Badge, stateOf, StatusIcon } from "../parts/Status";
import { Elapsed, When } from "../parts/Time";
import { link } from "../router";
import { TaskPanel } from "../task/TaskPanel";
import { Graph } from "./Graph";
import { Progress } from "./Progress";
import { Timeline } from "./Timeline";

const runs = { name: "Runs", href: link("runs") };

export function RunPage({ id, taskName }: { id: string; taskName?: string }): ReactNode {
  const { data, error } = useRun(id);
  if (data) return <RunView run={data} taskName={taskName} />;
  return (
    <Page title={id} parent={runs}>
      <Failure error={error} />
    </Page>
  );
}

/** Returns the task that a person most likely came to see. */
function mostTelling(tasks: Task[]): string | undefined {
  const urgent: TaskStatus[] = ["waiting", "failed", "running"];
  const found = urgent.map((status) => tasks.find((task) => stateOf(task) === status)).find(Boolean);
  return (found ?? tasks[0])?.name;
}

function RunView({ run, taskName }: { run: Run; taskName?: string }): ReactNode {
  const phone = usePhone();
  const [view, setView] = useState<"graph" | "timeline">(phone ? "timeline" : "graph");
  const [suggested] = useState(() => mostTelling(run.tasks));
  const chosen = taskName ?? (phone ? undefined : suggested);
  const task = run.tasks.find(({ name }) => name === chosen);
  const own = useStatus().you.token_id === run.submitter.token_id;
  const mayControl = useMay(own ? "submit" : "operate");
  const panel = task && <TaskPanel key={task.name} run={run} task={task} mayControl={mayControl} />;
  const View = view === "graph" ? Graph : Timeline;

  if (phone && task) {
    return (
      <Page title={task.name} parent={{ name: run.title ?? run.workflow, href: link("runs", run.id) }} layout="fill">
        {panel}
      </Page>
    );
  }
  return (
    <Page
      title={run.title ?? run.workflow}
      parent={runs}
      layout="fill"
      aside={phone ? <StatusIcon state={run.status} /> : <Badge state={run.status} />}
      actions={mayControl && <Controls run={run} />}
    >
      <div className="toolbar">
        <Progress counts={run.counts} />
        <p className="facts grow">
          <code className="roomy">{run.id}</code>
          {run.title && <span className="roomy">{run.workflow}</span>}
          <span>
            {run.submitter.name}, <When time={run.started_at} />
          </span>
          <Elapsed of={run} />
          {run.usage && <span>{spent(run.usage)}</span>}
          {Object.entries(run.params ?? {}).map(([name, value]) => (
            <span key={name} className="clip param" title={value}>
              {name}={value}
            </span>
          ))}
        </p>
        <Choice label="View" look="segments" options={["graph", "timeline"]} value={view} onChange={setView} />
      </div>
      <View run={run} chosen={chosen} />
      {panel}
    </Page>
  );
}

function Controls({ run: { id, status } }: { run: Run }): ReactNode {
  const cancel = useAction("POST /api/runs/{id}/cancel");
  const retry = useAction("POST /api/runs/{id}/retry");
  if (status === "running") {
    return (
      <Confirm verb="Cancel run" question="Cancel this run?" onConfirm={() => cancel.mutate({ id })}>
        Running tasks are stopped, and the rest do not start, apart from any that clean up: cancel again to stop those.
        A retry keeps the tasks that have completed.
      </Confirm>
    );
  }
  return (
    status !== "completed" && (
      <button disabled={retry.isPending} onClick={() => retry.mutate({ id })}>
        <RotateCw />
        Retry
      </button>
    )
  );
}
