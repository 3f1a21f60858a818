import { memo, useMemo, useState, type CSSProperties, type ReactNode } from "react";
import { count } from "../format";
import type { Span, Style } from "./ansi";
import { Lines } from "./lines";

export function Spans({ spans }: { spans: Array<Span & { marked?: boolean }> }): ReactNode {
  return spans.map(({ text, style, marked }, i) =>
    marked ? (
      <mark key={i}>{text}</mark>
    ) : (
      <span key={i} style={css(style)}>
        {text}
      </span>
    ),
  );
}

/** What a command printed, in its colours. It shows the `last` few lines until more are asked for. */
export const Printed = memo(function Printed({ text, last }: { text: string; last: number }): ReactNode {
  const [shown, setShown] = useState(last);
  const lines = useMemo(() => new Lines(text), [text]);
  const first = Math.max(lines.length - shown, 0);
  return (
    <div className="output">
      {first > 0 && (
        <button className="link" onClick={() => setShown(shown + 2000)}>
          Show {count(Math.min(first, 2000), "earlier line")}
        </button>
      )}
      <pre>
        {Array.from({ length: lines.length - first }, (_, i) => (
          <span key={first + i}>
            <Spans spans={lines.spans(first + i)} />
            {"\n"}
          </span>
        ))}
      </pre>
    </div>
  );
});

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
