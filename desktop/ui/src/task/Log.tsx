import { ArrowDownToLine, ChevronDown, ChevronUp } from "lucide-react";
import { useEffect, useMemo, useRef, useState, type CSSProperties, type ReactNode } from "react";
import { count } from "../format";
import { useKeys } from "../parts/hooks";
import { Rows, type RowsHandle } from "../parts/Rows";
import type { Style } from "./ansi";
import { literal, type Lines } from "./lines";

export function Log({ lines }: { lines: Lines }): ReactNode {
  const rows = useRef<RowsHandle>(null);
  const input = useRef<HTMLInputElement>(null);
  const [following, setFollowing] = useState(true);
  const [search, setSearch] = useState({ text: "", nth: 0 });
  const { length } = lines;
  const found = useMemo(() => (search.text && length ? lines.search(search.text) : []), [lines, length, search.text]);
  const current = found[search.nth];
  useEffect(() => {
    if (current !== undefined) rows.current?.reveal(current);
  }, [current]);
  useKeys({ "/": () => input.current?.focus() });

  function find(text: string, nth: number): void {
    setSearch({ text, nth });
    if (text) setFollowing(false);
  }
  const step = (by: number): void => find(search.text, (search.nth + by + found.length) % (found.length || 1));
  const row = (index: number): ReactNode => (
    <div className={index === current ? "line current" : "line"}>
      <span className="gutter" style={{ width: `${String(length).length + 5}ch` }}>
        {index + 1}
      </span>
      <span className="printed">
        {lines.spans(index).map(({ text, style }, i) => (
          <span key={i} style={css(style)}>
            {marked(text, search.text)}
          </span>
        ))}
      </span>
    </div>
  );

  return (
    <>
      <div className="toolbar slim">
        <input
          ref={input}
          type="search"
          aria-label="Search the log"
          aria-keyshortcuts="/"
          placeholder="Search"
          value={search.text}
          onChange={(e) => find(e.target.value, 0)}
          onKeyDown={(e) => e.key === "Enter" && step(e.shiftKey ? -1 : 1)}
        />
        {search.text && (
          <>
            <button className="quiet" aria-label="Previous match" onClick={() => step(-1)}>
              <ChevronUp />
            </button>
            <button className="quiet" aria-label="Next match" onClick={() => step(1)}>
              <ChevronDown />
            </button>
          </>
        )}
        <small className="grow number">
          {search.text ? `${found.length && search.nth + 1} of ${found.length}` : count(length, "line")}
        </small>
        <button className="quiet" aria-pressed={following} onClick={() => setFollowing(!following)}>
          <ArrowDownToLine />
          Follow
        </button>
      </div>
      <Rows
        ref={rows}
        label="Log"
        className="code log"
        count={length}
        rowHeight={20}
        row={row}
        following={following}
        onFollow={setFollowing}
      />
    </>
  );
}

function marked(text: string, sought: string): ReactNode {
  return sought ? text.split(literal(sought)).map((piece, i) => (i % 2 ? <mark key={i}>{piece}</mark> : piece)) : text;
}

function css({ color, background, bold, dim, italic, underline }: Style): CSSProperties {
  const paint = (c?: number | string): string | undefined => (typeof c === "number" ? `var(--ansi-${c % 8})` : c);
  return {
    color: paint(color) ?? (dim ? "var(--muted)" : undefined),
    // A tint keeps the text readable in both themes, whichever one the program assumed.
    background: background === undefined ? undefined : `color-mix(in srgb, ${paint(background)} 22%, transparent)`,
    fontWeight: bold ? 600 : undefined,
    fontStyle: italic ? "italic" : undefined,
    textDecoration: underline ? "underline" : undefined,
  };
}
