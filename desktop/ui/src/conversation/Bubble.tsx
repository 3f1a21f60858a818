import type { ReactNode } from "react";
import { Clamp } from "../parts/Clamp";

/** What an agent was told, as it was written. */
export function Bubble({
  from,
  note,
  text,
  height = 160,
}: {
  from?: string;
  note?: string;
  text: string;
  height?: number;
}): ReactNode {
  return (
    <div className="bubble">
      {from && (
        <p className="facts">
          <strong>{from}</strong> {note}
        </p>
      )}
      <Clamp height={height}>
        <p className="prose">{text.trim()}</p>
      </Clamp>
    </div>
  );
}
