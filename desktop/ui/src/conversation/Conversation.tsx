import { ArrowDown, Brain, Info } from "lucide-react";
import { useLayoutEffect, useRef, useState, type ReactNode } from "react";
import type { Task } from "../api/types";
import { useViewport } from "../parts/hooks";
import { Prose } from "../text/Prose";
import { Bubble } from "./Bubble";
import { ToolCall } from "./ToolCall";
import { senderOf, type Entry, type Message, type Words } from "./transcript";

const pageSize = 100;

interface Props {
  entries: Entry[];
  /** What the agent has been told, and has yet to read. */
  unread: Message[];
  ended: boolean;
  run: string;
  delegates: Task[];
  children?: ReactNode;
}

export function Conversation({ entries, unread, ended, run, delegates, children }: Props): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  // While a person reads further up, what is shown starts at a fixed entry, so that nothing moves.
  const [start, setStart] = useState<number>();
  const following = start === undefined;
  const first = start ?? Math.max(entries.length - pageSize, 0);
  const [size, room] = [useViewport(content).height, useViewport(scroller).height];
  useLayoutEffect(() => {
    if (following) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [following, size, room, entries]);

  function scrolled({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    if (scrollHeight - scrollTop - clientHeight < 24) setStart(undefined);
    else if (scrollTop < lastTop.current) setStart(first);
    lastTop.current = scrollTop;
  }
  const lastTurn = entries.findLastIndex(({ kind }) => kind === "turn");

  return (
    <section
      ref={scroller}
      className="conversation"
      aria-label="Conversation"
      tabIndex={0}
      onScroll={(e) => scrolled(e.currentTarget)}
    >
      <div ref={content}>
        {first > 0 && (
          <button className="more" onClick={() => setStart(Math.max(first - pageSize, 0))}>
            Show earlier
          </button>
        )}
        {entries.slice(first).map((entry, i) => (
          <div key={first + i} className={entry.subagent ? "subagent" : undefined}>
            {entry.kind === "call" ? (
              <ToolCall call={entry} ended={ended || first + i < lastTurn} run={run} delegates={delegates} />
            ) : (
              <Said {...entry} />
            )}
          </div>
        ))}
        {unread.map((message, i) => (
          <Bubble key={i} from={senderOf(message)} note="not read yet" text={message.text} />
        ))}
        {children}
      </div>
      {!following && (
        <button className="latest" onClick={() => setStart(undefined)}>
          <ArrowDown />
          Latest
        </button>
      )}
    </section>
  );
}

function Said({ kind, text, from }: Words): ReactNode {
  switch (kind) {
    case "user":
      return <Bubble from={from} text={text} />;
    case "agent":
      return <Prose text={text} />;
    case "turn":
      return <p className="turn">{text}</p>;
    case "thought":
      return (
        <details className="thought">
          <summary>
            <Brain />
            Thinking<span className="clip">{text.slice(0, 200)}</span>
          </summary>
          <p className="prose">{text}</p>
        </details>
      );
    case "notice":
      return (
        <p className="prose notice">
          <Info />
          {text}
        </p>
      );
  }
}
