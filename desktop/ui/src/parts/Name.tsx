import type { ReactNode } from "react";

const short = 18;

/** A name that is cut in its middle if it must be, since those of a matrix differ at their ends. */
export function Name({ text, group = "" }: { text: string; group?: string }): ReactNode {
  if (text.length <= short) return <span className="clip">{text}</span>;
  const cut = Math.max(group && text.startsWith(group) ? group.length : text.length - 10, text.length - short);
  return (
    <span className="cut" title={text}>
      <span className="clip">{text.slice(0, cut)}</span>
      <span>{text.slice(cut)}</span>
    </span>
  );
}
