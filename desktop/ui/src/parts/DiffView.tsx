import { useMemo, type ReactNode } from "react";
import { parseDiff } from "./diff";
import { Exact } from "./Exact";
import { Rows } from "./Rows";

export function Tally({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <span className="number">
      <span className="good">+{added}</span> <span className="bad">−{removed}</span>
    </span>
  );
}

/** An excerpt has no totals, since they would not be the change's. */
export function DiffView({ text, excerpt = false }: { text: string; excerpt?: boolean }): ReactNode {
  const { lines, added, removed } = useMemo(() => parseDiff(text), [text]);
  function row(index: number): ReactNode {
    const line = lines[index];
    return (
      line && (
        <div className={`line ${line.kind}`}>
          <span className="gutter">{line.number}</span>
          <Exact text={line.text} />
        </div>
      )
    );
  }
  return (
    <figure className="listing diff">
      <figcaption>
        Changes
        {!excerpt && <Tally added={added} removed={removed} />}
      </figcaption>
      <Rows label="Diff" className="code" count={lines.length} rowHeight={20} row={row} />
    </figure>
  );
}
