import { Brain, Info } from "lucide-react";
import { useLayoutEffect, useRef, useState, type ReactNode } from "react";
import type { TaskStatus } from "../api/types";
import { StatusIcon } from "../parts/Status";
import type { Call, Entry } from "./transcript";

const pageSize = 200;

export function Conversation({
  entries,
  ended,
  children,
}: {
  entries: Entry[];
  ended: boolean;
  children?: ReactNode;
}): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const following = useRef(true);
  const [shown, setShown] = useState(pageSize);
  const first = Math.max(entries.length - shown, 0);
  useLayoutEffect(() => {
    if (following.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  });
  return (
    <section
      ref={scroller}
      className="conversation"
      aria-label="Conversation"
      tabIndex={0}
      onScroll={({ currentTarget: e }) => (following.current = e.scrollHeight - e.scrollTop - e.clientHeight < 24)}
    >
      {first > 0 && (
        <button className="more" onClick={() => setShown(shown + pageSize)}>
          Show earlier
        </button>
      )}
      {entries.slice(first).map((entry, i) => (
        <div key={first + i} className={entry.subagent ? "delegated" : undefined}>
          <Said entry={entry} ended={ended} />
        </div>
      ))}
      {children}
    </section>
  );
}

function Said({ entry, ended }: { entry: Entry; ended: boolean }): ReactNode {
  switch (entry.kind) {
    case "call":
      return <ToolCall call={entry} ended={ended} />;
    case "thought":
      return (
        <details className="thought">
          <summary>
            <Brain />
            Thinking<span className="clip">{entry.text.slice(0, 200)}</span>
          </summary>
          <p className="prose">{entry.text}</p>
        </details>
      );
    case "notice":
      return (
        <p className="prose notice">
          <Info />
          {entry.text}
        </p>
      );
    default:
      return <p className={`prose ${entry.kind}`}>{entry.text.trim()}</p>;
  }
}

function stateOf({ status }: Call, ended: boolean): TaskStatus {
  if (status === "completed" || status === "failed") return status;
  if (ended) return "cancelled";
  return status === "in_progress" ? "running" : "pending";
}

function ToolCall({ call, ended }: { call: Call; ended: boolean }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details className="call" onToggle={(e) => setOpen(e.currentTarget.open)}>
      <summary>
        <StatusIcon state={stateOf(call, ended)} />
        <code className="clip grow">{call.title.slice(0, 300)}</code>
        <small>{call.name}</small>
      </summary>
      {open && call.input !== undefined && <pre className="muted">{JSON.stringify(call.input, null, 2)}</pre>}
      {open && call.output && <pre>{call.output}</pre>}
    </details>
  );
}
