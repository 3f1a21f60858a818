import type { ReactNode } from "react";
import type { RunSummary, TaskStatus } from "../api/types";
import { toneOf } from "../parts/Status";

const drawn: TaskStatus[] = ["completed", "failed", "waiting", "running", "suspended", "cancelled", "skipped"];

export function Progress({ counts }: Pick<RunSummary, "counts">): ReactNode {
  const total = Object.values(counts).reduce((sum, n) => sum + n, 0);
  return (
    <span
      className="progress"
      title={Object.entries(counts)
        .map(([status, n]) => `${n} ${status}`)
        .join(", ")}
    >
      <span className="meter">
        {drawn.map(
          (status) =>
            counts[status] && (
              <i key={status} className={toneOf(status)} style={{ width: `${(100 * counts[status]) / total}%` }} />
            ),
        )}
      </span>
      <span className="number muted">
        {(counts.completed ?? 0).toLocaleString("en")}/{total.toLocaleString("en")}
      </span>
    </span>
  );
}
