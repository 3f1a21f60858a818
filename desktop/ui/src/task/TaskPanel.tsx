import { Archive, FileDiff, Maximize2, Minimize2, ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { usePending } from "../api/queries";
import type { Run, Task } from "../api/types";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { useSeats } from "../approvals/seats";
import { Browser } from "../conversation/Browser";
import { Conversation } from "../conversation/Conversation";
import { ReplyBox } from "../conversation/ReplyBox";
import { capitalize, forBrowser, spent } from "../format";
import { Choice, Select, type Option } from "../parts/Form";
import { Empty, Loading } from "../parts/Page";
import { Badge, stateOf, toneOf } from "../parts/Status";
import { Elapsed } from "../parts/Time";
import { Tool } from "../parts/Tool";
import { hasWork } from "../review/scope";
import { reviewLink, setParams, useOption, usePlace } from "../router";
import { asOf, conversationUpTo, useStory, type Attempt, type Story } from "./attempts";
import { Controls } from "./Controls";
import { Attempts, Details } from "./Details";
import { Log } from "./Log";
import { Artifacts, TaskDiff } from "./Work";

const tabs = ["conversation", "log", "diff", "artifacts", "attempts", "details"] as const;
type Tab = (typeof tabs)[number];

interface Props {
  run: Run;
  task: Task;
  mayControl: boolean;
  /** Is given where the panel shares its page with the run. */
  fill?: { on: boolean; toggle: () => void };
}

export function TaskPanel({ run, task, mayControl, fill }: Props): ReactNode {
  const story = useStory(run, task.name);
  const { attempts } = story;
  const offered = task.agent ? tabs : tabs.slice(1);
  const [tab, setTab] = useOption<Tab>("tab", offered, task.agent ? "conversation" : "log");
  const picked = Number(usePlace().query.get("attempt"));
  const attempt = attempts.find(({ number }) => number === picked) ?? attempts.at(-1);
  const shown = attempt && attempt !== attempts.at(-1) ? asOf(task, attempt) : task;
  const numbers = attempts.map(({ number }): Option => [String(number), `Attempt ${number}`]);
  const pick = (number: string): void => setParams({ attempt: Number(number) === task.attempt ? "" : number });

  return (
    <section className="task" aria-label={`Task ${task.name}`}>
      <header>
        <h2 className="roomy clip" title={task.name}>
          {task.name}
        </h2>
        <Badge state={stateOf(shown)} />
        <p className="facts grow">
          {shown.device_name && <span className="clip">{shown.device_name}</span>}
          <Elapsed of={shown} />
          {shown.usage && <span className="number">{spent(shown.usage)}</span>}
        </p>
        {attempts.length > 1 && (
          <Select aria-label="Attempt" options={numbers} value={attempt?.number} onChange={pick} />
        )}
        <div className="actions">
          {mayControl && !task.superseded && <Controls run={run.id} task={task} />}
          {run.tasks.length > 1 && hasWork(task) && (
            <a className="button" href={reviewLink(run.id, task.name)}>
              <FileDiff />
              Review
            </a>
          )}
          {fill && (
            <Tool
              icon={fill.on ? Minimize2 : Maximize2}
              label={fill.on ? "Show the run" : "Fill the page"}
              onClick={fill.toggle}
            />
          )}
        </div>
      </header>
      {shown.reason && (shown.status !== "waiting" || shown.lost_at) && (
        <p className={`reason ${toneOf(stateOf(shown))}`} tabIndex={0}>
          {capitalize(forBrowser(shown.reason))}
        </p>
      )}
      {shown.kept && (
        <p className="reason warn">
          The work that was not handed on is kept on {shown.kept.device}, in <code>{shown.kept.path}</code>, until{" "}
          {new Date(shown.kept.until).toLocaleDateString()}.
        </p>
      )}
      <Choice label="Part of the task" look="tabs" options={offered} value={tab} onChange={setTab} />
      <Part key={attempt?.number} tab={tab} run={run} task={shown} attempt={attempt} story={story} />
      {task.agent && mayControl && task.attempt > 0 && !task.superseded && !run.archived && (
        <ReplyBox run={run.id} task={task} onSent={() => setParams({ attempt: "", tab: "" })} />
      )}
    </section>
  );
}

interface PartProps {
  tab: Tab;
  run: Run;
  task: Task;
  attempt?: Attempt;
  story: Story;
}

function Part({ tab, run, task, attempt, story: { attempts, messages } }: PartProps): ReactNode {
  const asking = usePending().data?.items.filter((a) => a.run_id === run.id && a.task_id === task.name) ?? [];
  const seats = useSeats(asking, 1).filter(({ approval, overtaken }) => approval.kind !== "gate" || !overtaken);
  const cards = seats.map((seat, i) => (
    <ApprovalCard key={seat.approval.request_id} seat={seat} listening={i === seats.length - 1} />
  ));

  if (tab === "details")
    return (
      <Sheet>
        <Details task={task} attempt={attempt} />
      </Sheet>
    );
  if (asking[0]?.kind === "gate") return <Sheet>{cards}</Sheet>;
  if (task.attempt === 0) {
    return <Empty icon={ScrollText} title={task.ended_at ? "This task ran nothing" : "This task has not started"} />;
  }
  if (tab === "diff") return <TaskDiff run={run.id} task={task} number={attempt?.number ?? task.attempt} />;
  if (tab === "artifacts") return <Artifacts run={run.id} task={task} number={attempt?.number ?? task.attempt} />;
  if (!attempt) return run.archived ? <Empty icon={Archive} title="Its events are no longer kept" /> : <Loading />;
  switch (tab) {
    case "conversation":
      return (
        <div className="watching">
          <Conversation
            entries={conversationUpTo(attempt, attempts, task)}
            unread={task.ended_at ? [] : messages.filter(({ read }) => !read)}
            ended={attempt.ended_at !== undefined}
            run={run.id}
            delegates={run.tasks.filter(({ parent }) => parent === task.name)}
          >
            {cards}
          </Conversation>
          {attempt.transcript.browser && <Browser view={attempt.transcript.browser} />}
        </div>
      );
    case "log":
      if (attempt.lines.length > 0) return <Log run={run.id} task={task.name} attempt={attempt} />;
      return <Empty icon={ScrollText} title={attempt.ended_at ? "It printed nothing" : "Nothing printed yet"} />;
    case "attempts":
      return (
        <Sheet>
          <Attempts attempts={attempts} />
        </Sheet>
      );
  }
}

function Sheet({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="sheet" tabIndex={0}>
      {children}
    </div>
  );
}
