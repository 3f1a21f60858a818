import type { ReactNode } from "react";
import { useAction, useMay } from "../api/queries";
import type { Task } from "../api/types";
import { Confirm } from "../parts/Dialog";

export function Controls({
  run: id,
  task: { name: task, status, ended_at, reason },
}: {
  run: string;
  task: Task;
}): ReactNode {
  const retry = useAction("POST /api/runs/{id}/retry");
  const resume = useAction("POST /api/runs/{id}/tasks/{task}/resume");
  const mayResume = useMay("operate");
  if (status === "suspended") return mayResume && <button onClick={() => resume.mutate({ id, task })}>Resume</button>;
  // A task can also be taken from a device that has fallen silent.
  return (
    (ended_at || reason.includes("unreachable")) && (
      <Confirm
        verb="Run again"
        className="quiet"
        question={`Run ${task} again?`}
        onConfirm={() => retry.mutate({ id, body: { from: task, only: true } })}
      >
        It runs again with all that depends on it, even the tasks that completed. No other task does.
      </Confirm>
    )
  );
}
