import type { LucideIcon } from "lucide-react";
import { useId, type ReactNode } from "react";
import { everything, useRoute } from "../api/queries";
import type { Resource, RunStatus } from "../api/types";
import { capitalize, forBrowser, fullName } from "../format";
import { Some } from "../parts/Some";
import { StatusIcon } from "../parts/Status";
import { When } from "../parts/Time";
import { link } from "../router";

/** One time that a Schedule was due, or that something happened on a Trigger's forge. */
export interface Occasion {
  what: string;
  at: string;
  run_id?: string;
  status?: RunStatus;
  reason?: string;
}

interface Props {
  resource: Resource;
  icon: LucideIcon;
  /** Ends the sentence "Runs WORKFLOW …". */
  when: ReactNode;
  actions?: ReactNode;
  occasions: Occasion[];
}

/** A Schedule or a Trigger. */
export function Automation({ resource, icon: Icon, when, actions, occasions }: Props): ReactNode {
  const { metadata, spec, status } = resource;
  const named = (spec as { workflow: string | { name: string } }).workflow;
  const workflow = typeof named === "object" ? named.name : named;
  const saved = useRoute("GET /api/workflows", everything).data?.items;
  const missing = saved?.every((w) => w.metadata.name !== workflow || w.metadata.atespace !== metadata.atespace);
  const heading = useId();
  return (
    <section className="automation" aria-labelledby={heading}>
      <header>
        <Icon className="muted" />
        <div className="grow">
          <h2 id={heading}>
            {fullName(resource)} {status?.phase === "Paused" && <span className="chip warn">Paused</span>}
          </h2>
          <p className="muted">
            Runs <strong>{workflow}</strong> {when}
          </p>
        </div>
        {actions}
      </header>
      {missing && <p className="note">Its workflow, {workflow}, is not saved, so it can start no run.</p>}
      {status?.reason && <p className="note">{capitalize(forBrowser(status.reason))}.</p>}
      {occasions.length > 0 && (
        <Some of={occasions} first={5}>
          {(shown) => (
            <ul aria-label="History">
              {shown.map((occasion, i) => (
                <Past key={i} {...occasion} />
              ))}
            </ul>
          )}
        </Some>
      )}
    </section>
  );
}

function Past({ what, at, run_id, status, reason = "" }: Occasion): ReactNode {
  return (
    <li>
      <StatusIcon state={status ?? "skipped"} />
      <span className="grow">
        {run_id && status ? <a href={link("runs", run_id)}>{what}</a> : what}
        <small className="prose">{run_id && !status ? "Its run is no longer kept" : forBrowser(reason)}</small>
      </span>
      <small>
        <When time={at} />
      </small>
    </li>
  );
}
