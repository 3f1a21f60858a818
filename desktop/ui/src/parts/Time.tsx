import type { ReactNode } from "react";
import { duration, relative } from "../format";
import { useNow } from "./hooks";

export function When({ time }: { time: string }): ReactNode {
  const now = useNow(20_000);
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {relative(time, now)}
    </time>
  );
}

/** How long something took, or has taken so far. */
export function Elapsed({ of }: { of: { started_at?: string; ended_at?: string } }): ReactNode {
  const now = useNow(of.started_at && !of.ended_at ? 1000 : 0);
  if (!of.started_at) return null;
  const ms = (of.ended_at ? Date.parse(of.ended_at) : now) - Date.parse(of.started_at);
  return (
    <span className="number">
      {of.ended_at || ms >= 10_000 ? duration(ms) : `${Math.max(Math.floor(ms / 1000), 0)}s`}
    </span>
  );
}
