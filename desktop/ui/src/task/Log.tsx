import { ChevronDown, ChevronsDown, ChevronUp, Copy, Download, WrapText } from "lucide-react";
import { useEffect, useMemo, useRef, useState, type ReactNode } from "react";
import { useEffort } from "../api/actions";
import { host } from "../api/host";
import { count } from "../format";
import { useKeys, usePhone, useViewport } from "../parts/hooks";
import { useKept } from "../parts/kept";
import { Rows, type RowsHandle } from "../parts/Rows";
import { copy } from "../parts/Share";
import { Tool } from "../parts/Tool";
import { useTyped } from "../parts/typed";
import { matches } from "../text/lines";
import { marked, within } from "../text/marks";
import { Spans } from "../text/Printed";
import { Wrapping } from "../text/wrapping";
import type { Attempt } from "./attempts";

export function Log({ run, task, attempt }: { run: string; task: string; attempt: Attempt }): ReactNode {
  const { lines } = attempt;
  const { length } = lines;
  const rows = useRef<RowsHandle>(null);
  const input = useRef<HTMLInputElement>(null);
  const [following, setFollowing] = useState(true);
  const [wraps, setWraps] = useKept("wrap logs", usePhone());
  const [typed, setTyped] = useTyped("q");
  const [search, setSearch] = useState({ text: "", nth: 0 });
  if (typed !== search.text) find(typed, 0);
  const save = useEffort(() =>
    host.download("/api/runs/{id}/tasks/{task}/log", { id: run, task, attempt: attempt.number }, `${task}.log`),
  );

  const bar = useRef<HTMLDivElement>(null);
  const ruler = useRef<HTMLDivElement>(null);
  const gutter = String(length).length + 5;
  const fitting = Math.floor(((useViewport(bar).width - 28) * rulerLength) / useViewport(ruler).width) - gutter;
  const columns = wraps && fitting > 8 ? fitting : undefined;
  const wrapping = useMemo(() => new Wrapping(lines, columns), [lines, columns]);

  const found = useMemo(() => (search.text && length ? lines.search(search.text) : []), [lines, length, search.text]);
  const current = found[search.nth];
  useEffect(() => {
    if (current === undefined) return;
    const offset = matches(lines.text(current), search.text)[0]?.[0] ?? 0;
    rows.current?.reveal(wrapping.rowOf(current, offset), ".current mark");
  }, [current, lines, search, wrapping]);
  useKeys({ "/": () => input.current?.focus(), w: () => setWraps(!wraps) });

  function find(text: string, nth: number): void {
    setSearch({ text, nth });
    if (text) setFollowing(false);
  }
  const step = (by: number): void => find(search.text, (search.nth + by + found.length) % (found.length || 1));
  function row(index: number): ReactNode {
    const { line, stretch } = wrapping.partAt(index);
    return (
      <div className={line === current ? "line current" : "line"}>
        <span className="gutter" style={{ width: `${gutter}ch` }}>
          {stretch[0] === 0 && line + 1}
        </span>
        <span className="printed">
          <Spans spans={within(marked(lines.spans(line), matches(lines.text(line), search.text)), stretch)} />
        </span>
      </div>
    );
  }

  return (
    <>
      <div ref={bar} className="toolbar slim">
        <div ref={ruler} className="code ruler" style={{ width: `${rulerLength}ch` }} />
        <input
          ref={input}
          type="search"
          aria-label="Search the log"
          aria-keyshortcuts="/"
          placeholder="Search"
          value={typed}
          onChange={(e) => setTyped(e.target.value)}
          onKeyDown={(e) => e.key === "Enter" && step(e.shiftKey ? -1 : 1)}
        />
        {search.text && (
          <>
            <Tool icon={ChevronUp} label="Previous match" repeats onClick={() => step(-1)} />
            <Tool icon={ChevronDown} label="Next match" repeats onClick={() => step(1)} />
          </>
        )}
        <small className="grow number">
          {search.text ? `${found.length && search.nth + 1} of ${found.length}` : count(length, "line")}
        </small>
        <div className="tools" data-yields={search.text !== ""}>
          <Tool icon={WrapText} label="Wrap lines" pressed={wraps} onClick={() => setWraps(!wraps)} />
          <Tool icon={Copy} label="Copy the log" onClick={() => copy(lines.whole())} />
          <Tool icon={Download} label="Download the log" busy={save.busy} onClick={() => save.start(undefined)} />
          <Tool icon={ChevronsDown} label="Follow" pressed={following} onClick={() => setFollowing(!following)} />
        </div>
      </div>
      <Rows
        ref={rows}
        label="Log"
        className="code log"
        count={wrapping.count()}
        rowHeight={20}
        row={row}
        following={following}
        onFollow={setFollowing}
      />
    </>
  );
}

/** The width of a character is measured on this many. */
const rulerLength = 100;
