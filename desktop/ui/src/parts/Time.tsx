import type { ReactNode } from "react";
import { duration, relative } from "../format";
import { useNow } from "./hooks";

/** A time that has passed or, with `ahead`, one to come. Neither reads as the other, whatever the clocks say. */
export function When({ time, ahead = false }: { time: string; ahead?: boolean }): ReactNode {
  const now = useNow(20_000);
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {relative(Date.parse(time) - now, ahead)}
    </time>
  );
}

/** How long something took, or has taken so far. */
export function Elapsed({ of }: { of: { started_at?: string; ended_at?: string; idle_ms?: number } }): ReactNode {
  const now = useNow(of.started_at && !of.ended_at ? 1000 : 0);
  if (!of.started_at) return null;
  const ms = (of.ended_at ? Date.parse(of.ended_at) : now) - Date.parse(of.started_at) - (of.idle_ms ?? 0);
  return (
    <span className="number">
      {of.ended_at || ms >= 10_000 ? duration(ms) : `${Math.max(Math.floor(ms / 1000), 0)}s`}
    </span>
  );
}
