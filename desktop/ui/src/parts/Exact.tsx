import type { ReactNode } from "react";

// Controls, direction marks, and all else that is blank or has no width, but for space, tab and line feed. A run of one counts once.
const invisible = /((?![ \t\n])([\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])\2{0,999})/u;

/** Past this many pieces, the names are written as plain text: a megabyte of them must not stall the page. */
const maxPieces = 2000;

function nameOf(run: string): string {
  const times = Array.from(run).length;
  return `U+${run.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}${times > 1 ? `×${times}` : ""}`;
}

/** Returns text with a name in place of each character that cannot be seen. */
export function spelledOut(text: string): ReactNode {
  const pieces = text.split(invisible).filter((_, i) => i % 3 < 2);
  if (pieces.length === 1) return text;
  if (pieces.length > maxPieces) return pieces.map((piece, i) => (i % 2 ? `<${nameOf(piece)}>` : piece)).join("");
  return pieces.map((piece, i) =>
    i % 2 ? (
      <span key={i} className="glyph">
        {nameOf(piece)}
      </span>
    ) : (
      piece
    ),
  );
}

/** Shows untrusted text so that nothing in it is hidden, or moves other text about. */
export function Exact({ text }: { text: string }): ReactNode {
  return <bdi dir="ltr">{spelledOut(text)}</bdi>;
}
