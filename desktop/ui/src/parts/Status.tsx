import {
  Ban,
  Circle,
  CircleArrowUp,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleMinus,
  CirclePause,
  CircleX,
  Clock,
  Hand,
  LoaderCircle,
  RotateCw,
  ShieldBan,
  Undo2,
  Unplug,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { ApprovalStatus, DeviceStatus, RunStatus, RunSummary, Task, TaskStatus } from "../api/types";
import { capitalize } from "../format";

export type State =
  | TaskStatus
  | RunStatus
  | ApprovalStatus
  | DeviceStatus
  | "superseded"
  | "allowed to fail"
  | "retrying"
  | "resuming"
  | "stopping"
  | "cancelling";
type Tone = "good" | "bad" | "busy" | "warn" | "idle";

// Each state has a shape as well as a colour.
const looks: Partial<Record<State, [LucideIcon, Tone]>> = {
  pending: [CircleDashed, "idle"],
  ready: [Clock, "idle"],
  running: [LoaderCircle, "busy"],
  waiting: [Hand, "warn"],
  suspended: [CirclePause, "idle"],
  completed: [CircleCheck, "good"],
  failed: [CircleX, "bad"],
  "allowed to fail": [CircleX, "idle"],
  retrying: [RotateCw, "warn"],
  resuming: [LoaderCircle, "busy"],
  stopping: [LoaderCircle, "idle"],
  cancelling: [LoaderCircle, "idle"],
  superseded: [Undo2, "idle"],
  skipped: [CircleMinus, "idle"],
  cancelled: [Ban, "idle"],
  allowed: [CircleCheck, "good"],
  denied: [ShieldBan, "warn"],
  revised: [Undo2, "warn"],
  expired: [Clock, "idle"],
  online: [CircleDot, "good"],
  unreachable: [Unplug, "warn"],
  outdated: [CircleArrowUp, "warn"],
  draining: [CirclePause, "busy"],
  revoked: [Ban, "idle"],
};

/** Returns a task's status, unless that does not count for its run, or hides what holds it up. */
export function stateOf(task: Task): State {
  if (task.superseded) return "superseded";
  if (task.lost_at) return "unreachable";
  if (task.stopping) return "stopping";
  if (task.resuming) return "resuming";
  if (task.retry_at) return "retrying";
  return task.excused && task.status === "failed" ? "allowed to fail" : task.status;
}

export function stateOfRun({ status, cancelling, counts }: RunSummary): State {
  if (cancelling) return "cancelling";
  return counts.waiting ? "waiting" : status;
}

const byUrgency: State[] = ["waiting", "failed", "unreachable", "retrying", "running", "suspended", "ready", "pending"];

/** Returns the task that a person most likely wants to see. */
export function mostTelling(tasks: Task[]): Task | undefined {
  const states = tasks.map(stateOf);
  const urgent = byUrgency.find((state) => states.includes(state));
  if (urgent) return tasks[states.indexOf(urgent)];
  return tasks.find((task) => task.agent && !task.superseded) ?? tasks[0];
}

export const toneOf = (state: State): Tone => looks[state]?.[1] ?? "idle";

export function StatusIcon({ state }: { state: State }): ReactNode {
  const Icon = looks[state]?.[0] ?? Circle;
  return (
    <span className={`status-icon ${toneOf(state)}`} title={capitalize(state)}>
      <Icon />
      <span className="unseen">{state} </span>
    </span>
  );
}

export function Badge({ state }: { state: State }): ReactNode {
  const Icon = looks[state]?.[0] ?? Circle;
  return (
    <span className={`badge ${toneOf(state)}`}>
      <Icon />
      {capitalize(state)}
    </span>
  );
}
