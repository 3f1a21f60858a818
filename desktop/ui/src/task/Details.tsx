import type { ReactNode } from "react";
import type { Task } from "../api/types";
import { compact, count, forBrowser } from "../format";
import { Pairs, Section } from "../parts/Page";
import { Badge } from "../parts/Status";
import { Elapsed, When } from "../parts/Time";
import type { Attempt } from "./attempts";

export function Attempts({ attempts }: { attempts: Attempt[] }): ReactNode {
  return (
    <ul className="list">
      {attempts.toReversed().map((attempt) => (
        <li key={attempt.number}>
          <span className="grow">
            <strong>Attempt {attempt.number}</strong> on {attempt.device}
            <small className="prose">{forBrowser(attempt.reason ?? "")}</small>
            {attempt.refused.size > 0 && <small className="prose">Kept from {[...attempt.refused].join(", ")}</small>}
          </span>
          <small className="roomy">
            <When time={attempt.started_at} />
          </small>
          <small>
            <Elapsed of={attempt} />
          </small>
          <Badge state={attempt.status} />
        </li>
      ))}
    </ul>
  );
}

export function Details({ task, attempt }: { task: Task; attempt?: Attempt }): ReactNode {
  const { needs = [], usage } = task;
  const context = attempt?.transcript.context;
  const facts = {
    Needs: needs.slice(0, 20).join(", ") + (needs.length > 20 ? ` and ${needs.length - 20} more` : ""),
    Device: task.device_name,
    Started: task.started_at && new Date(task.started_at).toLocaleString(),
    Ended: task.ended_at && new Date(task.ended_at).toLocaleString(),
    "Exit code": task.exit_code?.toString(),
    Cause: task.cause,
    "Side branches": task.branches?.join(", "),
    "Not handed on": task.kept?.reason,
    Model: usage?.steps
      ? `${count(usage.steps, "step")}, ${count(usage.input_tokens ?? 0, "token")} in, ${count(usage.output_tokens ?? 0, "token")} out`
      : "",
    Context: context?.size ? `${compact(context.used)} of ${compact(context.size)} tokens` : "",
  };
  return (
    <>
      <Pairs pairs={Object.entries(facts).filter(([, value]) => value)} />
      {Object.keys(task.outputs).length > 0 && (
        <Section title="Outputs">
          <Pairs pairs={Object.entries(task.outputs)} />
        </Section>
      )}
    </>
  );
}
