import { Bot, Trophy } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import type { Approval, Run, Task } from "../api/types";
import { WillRun } from "../approvals/Asked";
import { Bubble } from "../conversation/Bubble";
import { senderOf, type Message } from "../conversation/transcript";
import { Tally } from "../diff/FileName";
import { tally } from "../diff/files";
import { capitalize, compact, count, dollars, forBrowser, spent, tokensOf } from "../format";
import { Clamp } from "../parts/Clamp";
import { Exact } from "../parts/Exact";
import { Some } from "../parts/Some";
import { stateOf, StatusIcon, type State } from "../parts/Status";
import { Elapsed } from "../parts/Time";
import { reviewLink, taskLink } from "../router";
import { Prose } from "../text/Prose";
import type { Rivals, Scope } from "./scope";
import { usePrompt, useTurns } from "./turns";
import { useChange } from "./versions";

interface Props {
  run: Run;
  subject: Task;
  scope: Scope;
  approval?: Approval;
}

/** What a change is for, what its makers say of it, and what it has been through. */
export function Overview({ run, subject, scope, approval }: Props): ReactNode {
  const commits = approval?.changes?.flatMap((review) => review.commits) ?? [];
  const total = approval?.changes?.reduce((sum, review) => sum + review.totals.commits, 0) ?? 0;
  return (
    <div className="overview">
      <div className="account">
        {approval && (approval.detail || approval.env) && <WillRun ask={approval} />}
        <Some of={scope.agents} first={3}>
          {(agents) => agents.map((task) => <Agent key={task.name} run={run} task={task} />)}
        </Some>
        {scope.agents.length === 0 && <p className="muted">No agent has worked on this.</p>}
        {commits.length > 0 && (
          <section className="commits" aria-label="Commits">
            <h2>{count(total, "commit")}</h2>
            <Some of={commits} first={3}>
              {(shown) =>
                shown.map(({ id, subject: text, author }) => (
                  <p key={id} title={author}>
                    <code className="muted">{id.slice(0, 7)}</code>
                    <span className="grow prose">
                      <Exact text={text} />
                    </span>
                  </p>
                ))
              }
            </Some>
          </section>
        )}
      </div>
      <div className="evidence">
        <Checks run={run.id} tasks={scope.checks} />
        <Cost run={run} />
      </div>
      {scope.rivals.map((rivals) => (
        <Tries
          key={rivals.name}
          run={run.id}
          rivals={rivals}
          shown={scope.makers.length === 1 ? scope.makers[0] : subject}
        />
      ))}
    </div>
  );
}

function Agent({ run, task }: { run: Run; task: Task }): ReactNode {
  const [prompt, turns] = [usePrompt(run, task), useTurns(run, task)];
  const told = (messages: Message[]): ReactNode =>
    messages.map((message, i) => <Bubble key={i} from={senderOf(message)} text={message.text} />);
  return (
    <section className="exchange" aria-label={`Agent ${task.name}`}>
      <header>
        <Bot className="muted" />
        <h2 className="clip">{task.name}</h2>
        <small className="grow clip">{task.usage && spent(task.usage)}</small>
        <a href={taskLink(run.id, task.name)}>Conversation</a>
      </header>
      {prompt && <Bubble text={prompt} height={84} />}
      {turns?.ended.map((turn) => (
        <Fragment key={turn.attempt}>
          {told(turn.told)}
          {turn.answer && (
            <Clamp height={turn === turns.ended.at(-1) ? 260 : 120}>
              <Prose text={turn.answer} />
            </Clamp>
          )}
        </Fragment>
      ))}
      {turns && told(turns.told)}
      {task.status !== "completed" && (
        <p className="beside muted">
          <StatusIcon state={stateOf(task)} />
          {capitalize(forBrowser(task.reason || task.status))}
        </p>
      )}
    </section>
  );
}

/** An agent's check has failed only if that is why the agent did. */
function resultOf(task: Task): State {
  if (!task.agent || task.status === "completed") return stateOf(task);
  if (task.cause === "check") return "failed";
  return task.ended_at ? "skipped" : "pending";
}

function Checks({ run, tasks }: { run: string; tasks: Task[] }): ReactNode {
  const failing = (task: Task): boolean => resultOf(task) === "failed" || resultOf(task) === "allowed to fail";
  const [failed, passed] = [tasks.filter(failing), tasks.filter((task) => resultOf(task) === "completed")];
  const rest = tasks.filter((task) => !failing(task) && resultOf(task) !== "completed");
  return (
    <section aria-label="Checks">
      <h2>
        Checks{" "}
        {tasks.length > 0 && (
          <small className={failed.length > 0 ? "bad" : rest.length > 0 ? "muted" : "good"}>
            {failed.length > 0 ? `${failed.length} failed` : `${passed.length} of ${tasks.length} passed`}
          </small>
        )}
      </h2>
      {tasks.length === 0 && <p className="warn">Nothing has checked this work.</p>}
      <Some of={[...failed, ...rest, ...passed]} first={5}>
        {(shown) =>
          shown.map((task) => (
            <a
              key={task.name}
              className="entry"
              href={taskLink(run, task.name, { tab: task.agent ? "log" : "" })}
              title={task.script}
            >
              <StatusIcon state={resultOf(task)} />
              <span className="grow">
                <span className="clip">{task.agent ? `Check of ${task.name}` : task.name}</span>
                <code className="clip muted">{failing(task) && !task.agent ? task.reason : task.script}</code>
              </span>
              <small>{!task.agent && <Elapsed of={task} />}</small>
            </a>
          ))
        }
      </Some>
    </section>
  );
}

function Cost({ run }: { run: Run }): ReactNode {
  const { usage, charges = [] } = run;
  const models = [...new Set(charges.flatMap(({ model }) => model ?? []))];
  return (
    <section aria-label="Cost">
      <h2>Cost of the run</h2>
      <p className="figures">
        {usage?.usd && <strong>{dollars(usage.usd)}</strong>}
        {usage && tokensOf(usage) > 0 && <span>{compact(tokensOf(usage))} tokens</span>}
        <Elapsed of={run} />
      </p>
      <small className="prose">{models.join(", ")}</small>
    </section>
  );
}

function Tries({
  run,
  rivals: { name, tasks, chosen },
  shown,
}: {
  run: string;
  rivals: Rivals;
  shown?: Task;
}): ReactNode {
  return (
    <section className="tries" aria-label={`Agents of ${name}`}>
      <h2>{chosen ? `Best of ${tasks.length}` : `${count(tasks.length, "agent")} side by side`}</h2>
      <Some of={tasks} first={6}>
        {(some) => (
          <ul>
            {some.map((task) => (
              <Try
                key={task.name}
                run={run}
                task={task}
                chosen={task === chosen}
                shown={shown && tasks.includes(shown) ? shown : undefined}
              />
            ))}
          </ul>
        )}
      </Some>
    </section>
  );
}

function Try({ run, task, chosen, shown }: { run: string; task: Task; chosen: boolean; shown?: Task }): ReactNode {
  const files = useChange(task.commits && { run, attempts: [{ task: task.name, attempt: task.attempt }] }).data;
  return (
    <li aria-current={task === shown}>
      <p className="beside">
        <StatusIcon state={stateOf(task)} />
        <strong className="clip grow">{task.name}</strong>
        {chosen && (
          <span className="badge good">
            <Trophy />
            Chosen
          </span>
        )}
      </p>
      <p className="facts">
        {files && <span>{count(files.length, "file")}</span>}
        {files && <Tally {...tally(files.flatMap(({ hunks }) => hunks))} />}
        {task.usage && <span>{task.usage.usd ? dollars(task.usage.usd) : spent(task.usage)}</span>}
        <Elapsed of={task} />
      </p>
      <div className="says grow">
        {task.status === "completed" ? (
          <Prose text={task.outputs.result?.slice(0, 600) ?? ""} />
        ) : (
          capitalize(forBrowser(task.reason))
        )}
      </div>
      <p className="facts">
        {task.commits && task !== shown && <a href={reviewLink(run, task.name)}>Its change</a>}
        {task.commits && shown && task !== shown && (
          <a href={reviewLink(run, task.name, { against: shown.name })}>Compare with {shown.name}</a>
        )}
        <a href={taskLink(run, task.name)}>Conversation</a>
      </p>
    </li>
  );
}
