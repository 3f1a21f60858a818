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
  Undo2,
  Unplug,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { ApprovalStatus, DeviceStatus, RunStatus, Task, TaskStatus } from "../api/types";
import { capitalize } from "../format";

type State = TaskStatus | RunStatus | ApprovalStatus | DeviceStatus | "superseded" | "allowed to fail";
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
  superseded: [Undo2, "idle"],
  skipped: [CircleMinus, "idle"],
  cancelled: [Ban, "idle"],
  allowed: [CircleCheck, "good"],
  denied: [CircleX, "bad"],
  revised: [Undo2, "warn"],
  expired: [Clock, "idle"],
  online: [CircleDot, "good"],
  unreachable: [Unplug, "warn"],
  outdated: [CircleArrowUp, "warn"],
  draining: [CirclePause, "busy"],
  revoked: [Ban, "idle"],
};

/** Returns a task's status, unless that does not count for its run. */
export function stateOf({ status, superseded, excused }: Task): State {
  if (superseded) return "superseded";
  return excused && status === "failed" ? "allowed to fail" : status;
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
