import type { ReactNode } from "react";
import { useAction } from "../api/actions";
import { useMay } from "../api/queries";
import type { Task } from "../api/types";
import { Confirm } from "../parts/Dialog";

export function Controls({
  run: id,
  task: { name: task, status, ended_at, lost_at, resuming },
}: {
  run: string;
  task: Task;
}): ReactNode {
  const retry = useAction("POST /api/runs/{id}/retry", "GET /api/runs/{id}");
  const resume = useAction("POST /api/runs/{id}/tasks/{task}/resume", "GET /api/runs/{id}");
  const mayResume = useMay("operate") && !resuming;
  if (status === "suspended") {
    return (
      mayResume && (
        <button aria-busy={resume.busy} onClick={() => resume.start({ id, task })}>
          Resume
        </button>
      )
    );
  }
  // A task can also be taken from a device that has fallen silent.
  return (
    (ended_at || lost_at) && (
      <Confirm
        verb="Run again"
        className="quiet"
        question={`Run ${task} again?`}
        busy={retry.busy}
        onConfirm={() => retry.start({ id, body: { from: task, only: true } })}
      >
        It runs again with all that depends on it, even the tasks that completed. No other task does.
      </Confirm>
    )
  );
}
