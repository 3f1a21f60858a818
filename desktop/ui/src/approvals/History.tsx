import { useState, type ReactNode } from "react";
import { usePages } from "../api/queries";
import type { Approval } from "../api/types";
import { count } from "../format";
import { Exact } from "../parts/Exact";
import { More, Section } from "../parts/Page";
import { StatusIcon } from "../parts/Status";
import { When } from "../parts/Time";
import { taskLink } from "../router";
import { Asked } from "./Asked";
import { outcome } from "./outcome";

export function History(): ReactNode {
  const pages = usePages("GET /api/permissions", { status: "decided" });
  const decided = pages.data?.pages.flatMap((page) => page.items) ?? [];
  return (
    decided.length > 0 && (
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
              <Exact
                text={`${outcome(a)}${words ? `: “${words}”` : ""}${a.comments ? `, with ${count(a.comments.length, "comment")}` : ""}`}
              />
            </small>
          </span>
          <small className="roomy clip whose">
            {a.run_title ?? a.workflow} / {a.task_id}
          </small>
          <small className="when">
            <When time={a.resolved_at ?? a.requested_at} />
          </small>
        </summary>
        {open && (
          <div className="form">
            <p className="prose">
              <Exact
                text={[
                  a.title,
                  words,
                  ...(a.comments ?? []).map((c) => `${c.path}${c.line ? `:${c.line}` : ""}: ${c.text}`),
                ]
                  .filter(Boolean)
                  .join("\n")}
              />
            </p>
            <Asked ask={a} />
            <a href={taskLink(a.run_id, a.task_id)}>Open the task</a>
          </div>
        )}
      </details>
    </li>
  );
}
