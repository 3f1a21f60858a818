import { Fragment, memo, type ReactNode } from "react";
import { spelledOut } from "../parts/Exact";
import { Tokens, useHighlighter } from "../text/Code";
import { marked } from "../text/marks";
import type { Hunk, Line } from "./files";
import { changedWords, shownText, tokensOf, type Block, type Cell } from "./rows";

interface Props {
  path: string;
  block: Block;
  /** Makes each line's number a button. */
  onComment?: (line: Line) => void;
  /** Returns what goes under a line. */
  under?: (line: Line) => ReactNode;
}

const signs = { same: " ", added: "+", removed: "-", meta: "" };

/** What a line wraps onto starts just right of this many columns, so that the code keeps its shape. */
const indentOf = (text: string): number => /^[ \t]*/.exec(text)?.[0].replace(/\t/g, "    ").length ?? 0;

export const DiffBlock = memo(function DiffBlock({ path, block, onComment, under }: Props): ReactNode {
  const highlighter = useHighlighter().data;
  const { hunk, opens, rows } = block;

  function draw(cell: Cell | undefined, sides: Array<"old" | "new">): ReactNode {
    if (!cell) return <div className="diff-line absent" />;
    const { line } = cell;
    const text = shownText(line);
    const tokens = highlighter ? tokensOf(cell, hunk, (lines) => highlighter.highlight(path, lines)) : [{ text }];
    const numbers = sides.map((side) => (
      <span key={side}>
        {(line.kind === "same" || line.kind === (side === "old" ? "removed" : "added")) && line[side]}
      </span>
    ));
    const place = line.kind === "removed" ? `removed line ${line.old}` : `line ${line.new}`;
    return (
      <div className={`diff-line ${line.kind}`}>
        {onComment && line.kind !== "meta" ? (
          <button className="numbers" aria-label={`Comment on ${place}`} onClick={() => onComment(line)}>
            {numbers}
          </button>
        ) : (
          <span className="numbers">{numbers}</span>
        )}
        <span className="sign">{signs[line.kind]}</span>
        <code
          data-crlf={text !== line.text || undefined}
          style={{ textIndent: `min(${indentOf(text) + 2}ch, 40%) hanging` }}
        >
          <Tokens tokens={marked(tokens, changedWords(cell))} />
        </code>
      </div>
    );
  }

  return (
    <>
      {opens && <Heading hunk={hunk} />}
      {rows.map((row, i) => (
        <Fragment key={i}>
          {row.length === 1 ? (
            draw(row[0], ["old", "new"])
          ) : (
            <div className="diff-pair">
              {draw(row[0], ["old"])}
              {draw(row[1], ["new"])}
            </div>
          )}
          {under && [...new Set(row)].map((cell) => cell && <Fragment key={cell.index}>{under(cell.line)}</Fragment>)}
        </Fragment>
      ))}
    </>
  );
});

/** Stands for the lines that are left out above a hunk. */
export const hasHeading = ({ lines: [first] }: Hunk): boolean => Math.max(first?.old ?? 0, first?.new ?? 0) > 1;

function Heading({ hunk }: { hunk: Hunk }): ReactNode {
  return hasHeading(hunk) && <div className="diff-hunk clip">{spelledOut(hunk.heading)}</div>;
}
