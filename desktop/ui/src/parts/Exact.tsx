import type { ReactNode } from "react";

// Controls, direction marks, and all else that is blank or has no width, but for space, tab and line feed.
const invisible = /((?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

/** Shows untrusted text so that nothing in it is hidden, or moves other text about. */
export function Exact({ text }: { text: string }): ReactNode {
  return (
    <bdi dir="ltr">
      {text.split(invisible).map((piece, i) =>
        i % 2 === 0 ? (
          piece
        ) : (
          <span key={i} className="glyph">
            U+{piece.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}
          </span>
        ),
      )}
    </bdi>
  );
}
