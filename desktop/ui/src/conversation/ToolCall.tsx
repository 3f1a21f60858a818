import { ChevronRight } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import type { Task } from "../api/types";
import { outcome } from "../approvals/outcome";
import { Files } from "../diff/Patch";
import { Exact } from "../parts/Exact";
import { Pairs } from "../parts/Page";
import { stateOf, StatusIcon, type State } from "../parts/Status";
import { Elapsed } from "../parts/Time";
import { taskLink } from "../router";
import { Printed } from "../text/Printed";
import { Prose } from "../text/Prose";
import { Bubble } from "./Bubble";
import { editsOf } from "./edits";
import { fieldsOf, textOf, type Call } from "./transcript";

interface Props {
  call: Call;
  /** Whether its attempt has. */
  ended: boolean;
  run: string;
  /** All the tasks that the agent has delegated. */
  delegates: Task[];
}

/** The built-in agent's refusals by a rule start so. A command's own failure ends with its exit code. */
const refusal = /^Denied: [^\n]*$/;

function stateOfCall({ status, ask, resolution, output }: Call, ended: boolean): State {
  if (resolution && (resolution.status !== "allowed" || !status)) return resolution.status;
  if (status === "failed") return refusal.test(output) ? "denied" : "failed";
  if (status === "completed") return status;
  if (ended) return "cancelled";
  if (ask && !resolution) return "waiting";
  return status === "in_progress" ? "running" : "pending";
}

export function ToolCall(props: Props): ReactNode {
  const { call, ended } = props;
  const [toggled, setOpen] = useState<boolean>();
  const { ask, resolution } = call;
  if (ask?.kind === "question") return resolution && <Question call={call} />;
  const state = stateOfCall(call, ended);
  const ran = state === "completed" || state === "failed";
  const telling = call.sort === "execute" || call.sort === "edit" || state === "failed";
  const open = toggled ?? (call.delegated !== undefined || (ran && telling));
  const verdict = resolution ? outcome({ ...resolution, kind: "tool" }) : state === "denied" && "Denied by a rule";
  return (
    <div className="call" data-state={state}>
      <button aria-expanded={open} data-repeats onClick={() => setOpen(!open)}>
        <StatusIcon state={state} />
        <code className={open ? "prose grow" : "clip grow"}>
          <Exact text={open ? call.title : call.title.slice(0, 300)} />
        </code>
        <ChevronRight className="chevron" />
      </button>
      {verdict && (
        <p className="verdict-line prose">
          {verdict}
          {resolution?.reason && `: “${resolution.reason}”`}
        </p>
      )}
      {open && <Inside {...props} state={state} />}
    </div>
  );
}

function Inside({ call, state, run, delegates }: Props & { state: State }): ReactNode {
  const { input, diffs, ask, sort, delegated } = call;
  const edits = useMemo(() => editsOf({ input, diffs, ask, sort }), [input, diffs, ask, sort]);
  const output = call.resolution?.status === "denied" ? "" : call.output;
  if (delegated) return <Delegated run={run} tasks={delegates.slice(...delegated)} jobs={fieldsOf(input).tasks} />;
  const edited = edits.files.length > 0;
  const given = Object.entries(fieldsOf(input))
    .filter(([, value]) => value !== call.title)
    .map(([name, value]): [string, string] => [
      name,
      typeof value === "string" ? value : JSON.stringify(value, null, 2),
    ]);
  return (
    <>
      {edited ? <Files {...edits} first={40} /> : given.length > 0 && <Pairs pairs={given} />}
      {output && !(edited && state === "completed") && <Printed text={output} last={sort === "execute" ? 10 : 40} />}
    </>
  );
}

function Delegated({ run, tasks, jobs }: { run: string; tasks: Task[]; jobs: unknown }): ReactNode {
  return (
    <ul className="delegates" aria-label="Delegated tasks">
      {tasks.map((task, i) => (
        <li key={task.name}>
          <a href={taskLink(run, task.name)}>
            <StatusIcon state={stateOf(task)} />
            <strong>{task.name}</strong>
            <span className="clip grow muted">{textOf(fieldsOf(fieldsOf(jobs)[i]).prompt).slice(0, 300)}</span>
            <small>
              <Elapsed of={task} />
            </small>
          </a>
          {task.outputs.result && <p className="clip">{task.outputs.result.slice(0, 300)}</p>}
        </li>
      ))}
    </ul>
  );
}

function Question({ call: { ask, resolution } }: { call: Call }): ReactNode {
  const { by, status, text, reason } = resolution ?? {};
  return (
    <div className="exchange">
      <Prose text={ask?.title ?? ""} />
      {by ? (
        <Bubble from={by.name} note={status === "allowed" ? "answered" : "declined"} text={text ?? reason ?? ""} />
      ) : (
        <p className="muted">Nobody answered.</p>
      )}
    </div>
  );
}
