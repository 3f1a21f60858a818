import { useEffect, useMemo, type ReactNode } from "react";
import { everything, useMay, useMayControl, usePending, useRoute, useStatus } from "../api/queries";
import type { Approval, Run, Task } from "../api/types";
import { Failure, Loading, Page } from "../parts/Page";
import { Badge, stateOf } from "../parts/Status";
import { setParams, taskLink, usePlace } from "../router";
import { Change, type Baseline } from "./Change";
import { subjectOf } from "./notes";
import { Overview } from "./Overview";
import { scopeOf } from "./scope";
import { useTurns, type Turns } from "./turns";
import { GateVerdict, ReplyVerdict } from "./Verdict";
import type { Version } from "./versions";

interface Props {
  run: Run;
  task: Task;
}

export function ReviewPage({ run, task }: Props): ReactNode {
  const linked = usePlace().query.get("approval");
  const asks = usePending().data?.items.some(
    (a) => a.kind === "gate" && a.run_id === run.id && a.task_id === task.name,
  );
  const mayBeGate = Boolean(linked || asks || task.gate);
  const asked = useRoute(
    "GET /api/permissions",
    { run: run.id, task: task.name, status: "all", ...everything },
    { enabled: mayBeGate },
  );
  const rounds = asked.data?.items.filter(({ kind }) => kind === "gate").toReversed() ?? [];
  // Once a gate's own task has made commits, those are what there is to review.
  const latest = task.commits && rounds.at(-1)?.status !== "pending" ? undefined : rounds.at(-1);
  const approval = linked ? rounds.find(({ request_id }) => request_id === linked) : latest;
  const shown = approval?.request_id;
  // The address holds the page to this approval, so that a later one never takes its place under the reader's hand.
  useEffect(() => void (shown && setParams({ approval: shown })), [shown, linked]);

  function body(): ReactNode {
    if (approval) return <AtGate key={shown} run={run} task={task} approval={approval} rounds={rounds} />;
    if (mayBeGate && (asked.isPending || (linked && asked.isFetching))) return <Loading />;
    if (asked.error) return <Failure error={asked.error} />;
    if (linked)
      return <Failure error={new Error("the approval in this link is not this task’s, or is no longer kept")} />;
    return <OfTask run={run} task={task} />;
  }
  // What is reviewed at a gate is other tasks' work, so the gate's name says where, and not of what.
  const atGate = approval !== undefined || (mayBeGate && asked.isPending);
  const runName = run.title ?? run.workflow;
  return (
    <Page
      title={run.tasks.length > 1 && !atGate ? `Review of ${task.name}` : "Review"}
      parent={{ name: atGate ? `${runName} / ${task.name}` : runName, href: taskLink(run.id, task.name), leads: true }}
      aside={<Badge state={stateOf(task)} />}
      layout="fill"
    >
      {body()}
    </Page>
  );
}

function AtGate({ run, task, approval, rounds }: Props & { approval: Approval; rounds: Approval[] }): ReactNode {
  const subject = subjectOf(run.id, task.name);
  const scope = useMemo(() => scopeOf(run, task, true), [run, task]);
  const { name } = useStatus().you;
  const earlier = rounds.slice(0, rounds.indexOf(approval));
  const reviewed = earlier.findLast(({ by }) => by?.name === name);
  const baselines = earlier.map((round, i): Baseline => ({
    id: round.request_id,
    label: `Since version ${i + 1}`,
    version: { approval: round },
    reviewed: round === reviewed,
  }));
  const mayComment = useMay("approve") && scope.agents.length > 0;
  return (
    <>
      <Change subject={subject} version={{ approval }} baselines={baselines.toReversed()} mayComment={mayComment}>
        <Overview run={run} subject={task} scope={scope} approval={approval} />
      </Change>
      <GateVerdict
        subject={subject}
        approval={approval}
        newer={rounds.at(-1) === approval ? undefined : rounds.at(-1)}
        hasAgents={scope.agents.length > 0}
      />
    </>
  );
}

function OfTask({ run, task }: Props): ReactNode {
  const subject = subjectOf(run.id, task.name);
  const scope = useMemo(() => scopeOf(run, task, false), [run, task]);
  // An agent that is at work again has no commits for now, and its last ones are shown meanwhile.
  const [only, ...others] = scope.makers.length > 0 ? scope.makers : scope.agents.slice(-1);
  const agent = only?.agent && others.length === 0 ? only : undefined;
  const turns = useTurns(run, agent);
  const versionOf = (name: string, attempt: number): Version => ({ run: run.id, attempts: [{ task: name, attempt }] });

  const made = turns?.ended.filter(({ hasCommits }) => hasCommits).map(({ attempt }) => attempt) ?? [];
  const last = made.at(-1);
  let version: Version | undefined;
  if (scope.makers.length > 0)
    version = { run: run.id, attempts: scope.makers.map(({ name, attempt }) => ({ task: name, attempt })) };
  else if (agent && last) version = versionOf(agent.name, last);

  const reviewed = lastRepliedTo(useStatus().you.name, turns);
  const rivals = scope.rivals.find(({ tasks }) => agent && tasks.includes(agent))?.tasks ?? [];
  const baselines: Baseline[] = [
    ...made
      .slice(0, -1)
      .map((attempt, i) => ({
        id: String(attempt),
        label: `Since version ${i + 1}`,
        version: versionOf(agent?.name ?? "", attempt),
        reviewed: attempt === reviewed,
      }))
      .toReversed(),
    ...rivals
      .filter((rival) => rival !== agent && rival.commits)
      .map(({ name, attempt }) => ({ id: name, label: `Compared with ${name}`, version: versionOf(name, attempt) })),
  ];
  const makers = scope.makers.filter((maker) => maker.agent);
  const addressees = makers.length > 0 ? makers : scope.agents;
  const mayReply = useMayControl(run) && addressees.length > 0 && !run.archived;
  return (
    <>
      <Change subject={subject} version={version} baselines={baselines} mayComment={mayReply}>
        <Overview run={run} subject={task} scope={scope} />
      </Change>
      {mayReply && <ReplyVerdict subject={subject} version={version} run={run.id} agents={addressees} />}
    </>
  );
}

/** Returns the attempt whose work a person last answered. */
function lastRepliedTo(name: string, turns?: Turns): number | undefined {
  const ended = turns?.ended ?? [];
  const answered = ended.findLastIndex(({ told }) => told.some(({ by }) => by?.name === name));
  return ended.slice(0, Math.max(answered, 0)).findLast(({ hasCommits }) => hasCommits)?.attempt;
}
