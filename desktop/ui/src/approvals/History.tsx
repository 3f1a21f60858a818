import { useState, type ReactNode } from "react";
import { usePages } from "../api/queries";
import type { Approval } from "../api/types";
import { Exact } from "../parts/Exact";
import { More, Section } from "../parts/Page";
import { StatusIcon } from "../parts/Status";
import { When } from "../parts/Time";
import { taskLink } from "../router";
import { Asked } from "./Asked";

export function History(): ReactNode {
  const pages = usePages("GET /api/permissions", { status: "all" });
  const decided = pages.data?.pages.flatMap((page) => page.items).filter((a) => a.status !== "pending") ?? [];
  return (
    (decided.length > 0 || pages.hasNextPage) && (
      <Section title="History">
        <ul className="list history">
          {decided.map((a) => (
            <Decision key={a.request_id} approval={a} />
          ))}
        </ul>
        <More pages={pages} />
      </Section>
    )
  );
}

export function outcome({ status, kind, option_id, by }: Approval): string {
  if (!by) return status === "expired" ? "Expired" : "Its task ended first, or runs again";
  if (status === "revised") return `Changes requested by ${by.name}`;
  if (kind === "question") return `${status === "allowed" ? "Answered" : "Declined"} by ${by.name}`;
  if (option_id === "allow_session") return `Allowed for the task by ${by.name}`;
  return `${status === "allowed" ? "Allowed" : "Denied"} by ${by.name}`;
}

function Decision({ approval: a }: { approval: Approval }): ReactNode {
  const [open, setOpen] = useState(false);
  const words = a.text ?? a.reason;
  return (
    <li>
      <details onToggle={(e) => setOpen(e.currentTarget.open)}>
        <summary>
          <StatusIcon state={a.status} />
          <span className="grow">
            <span className="clip">
              <Exact text={a.title.slice(0, 300)} />
            </span>
            <small className="clip">
              <Exact text={`${outcome(a)}${words ? `: “${words}”` : ""}`} />
            </small>
          </span>
          <small className="roomy">
            {a.workflow} / {a.task_id}
          </small>
          <small className="when">
            <When time={a.resolved_at ?? a.requested_at} />
          </small>
        </summary>
        {open && (
          <div className="form">
            <p className="prose">
              <Exact text={[a.title, words].filter(Boolean).join("\n")} />
            </p>
            <Asked ask={a} />
            <a href={taskLink(a.run_id, a.task_id)}>Open the task</a>
          </div>
        )}
      </details>
    </li>
  );
}
