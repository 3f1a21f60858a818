import { Maximize2, Minimize2, ScrollText } from "lucide-react";
import { useState, type ReactNode } from "react";
import { usePending } from "../api/queries";
import type { Run, Task } from "../api/types";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { useSeats } from "../approvals/seats";
import { capitalize, spent } from "../format";
import { Choice } from "../parts/Form";
import { Empty } from "../parts/Page";
import { Badge, stateOf, toneOf } from "../parts/Status";
import { Elapsed } from "../parts/Time";
import { asOf, conversationUpTo, useAttempts, type Attempt } from "./attempts";
import { Controls } from "./Controls";
import { Browser } from "./Browser";
import { Conversation } from "./Conversation";
import { Attempts, Details } from "./Details";
import { Log } from "./Log";
import { ReplyBox } from "./ReplyBox";
import { Artifacts, TaskDiff } from "./Work";

const tabs = ["conversation", "log", "diff", "artifacts", "attempts", "details"] as const;
type Tab = (typeof tabs)[number];

export function TaskPanel({ run, task, mayControl }: { run: Run; task: Task; mayControl: boolean }): ReactNode {
  const attempts = useAttempts(run.id, task.name);
  const [tab, setTab] = useState<Tab>(task.agent ? "conversation" : "log");
  const [picked, pick] = useState<number>();
  const [expanded, setExpanded] = useState(false);
  const attempt = attempts.find(({ number }) => number === picked) ?? attempts.at(-1);

  const shown = attempt && attempt !== attempts.at(-1) ? asOf(task, attempt) : task;

  return (
    <section className="task" data-expanded={expanded} aria-label={`Task ${task.name}`}>
      <header>
        <h2 className="roomy clip">{task.name}</h2>
        <Badge state={stateOf(shown)} />
        <p className="facts grow">
          {shown.device_name && <span className="clip">{shown.device_name}</span>}
          <Elapsed of={shown} />
          {shown.usage && <span>{spent(shown.usage)}</span>}
        </p>
        {attempts.length > 1 && (
          <select aria-label="Attempt" value={attempt?.number} onChange={(e) => pick(Number(e.target.value))}>
            {attempts.map(({ number }) => (
              <option key={number} value={number}>
                Attempt {number}
              </option>
            ))}
          </select>
        )}
        {mayControl && !task.superseded && <Controls run={run.id} task={task} />}
        <button
          className="quiet roomy"
          aria-label={expanded ? "Show the run" : "Fill the page"}
          onClick={() => setExpanded(!expanded)}
        >
          {expanded ? <Minimize2 /> : <Maximize2 />}
        </button>
      </header>
      {shown.reason && shown.status !== "waiting" && (
        <p className={`reason ${toneOf(stateOf(shown))}`} tabIndex={0}>
          {capitalize(shown.reason)}
        </p>
      )}
      {shown.kept && (
        <p className="reason warn">
          The work that was not handed on is kept on {shown.kept.device}, in <code>{shown.kept.path}</code>, until{" "}
          {new Date(shown.kept.until).toLocaleDateString()}.
        </p>
      )}
      <Choice
        label="Part of the task"
        look="tabs"
        options={task.agent ? tabs : tabs.slice(1)}
        value={tab}
        onChange={setTab}
      />
      <Part key={attempt?.number} tab={tab} run={run.id} task={shown} attempt={attempt} attempts={attempts} />
      {tab === "conversation" && mayControl && task.attempt > 0 && !task.superseded && (
        <ReplyBox run={run.id} task={task} onSent={() => pick(undefined)} />
      )}
    </section>
  );
}

interface PartProps {
  tab: Tab;
  run: string;
  task: Task;
  attempt?: Attempt;
  attempts: Attempt[];
}

function Part({ tab, run, task, attempt, attempts }: PartProps): ReactNode {
  const asking = usePending().data?.items.filter((a) => a.run_id === run && a.task_id === task.name) ?? [];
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
  if (!attempt) {
    return (
      task.attempt === 0 && (
        <Empty icon={ScrollText} title={task.ended_at ? "This task ran nothing" : "This task has not started"} />
      )
    );
  }
  switch (tab) {
    case "conversation":
      return (
        <div className="watching">
          <Conversation entries={conversationUpTo(attempt, attempts, task)} ended={attempt.ended_at !== undefined}>
            {cards}
          </Conversation>
          {attempt.transcript.browser && <Browser view={attempt.transcript.browser} />}
        </div>
      );
    case "log":
      if (attempt.lines.length > 0) return <Log lines={attempt.lines} />;
      return <Empty icon={ScrollText} title={attempt.ended_at ? "It printed nothing" : "Nothing printed yet"} />;
    case "diff":
      return <TaskDiff run={run} task={task.name} attempt={attempt} />;
    case "artifacts":
      return <Artifacts run={run} task={task.name} attempt={attempt} />;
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
