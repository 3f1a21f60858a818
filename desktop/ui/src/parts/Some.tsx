import { useState, type ReactNode } from "react";

/** Shows the first few of a list, and ten times as many each time that more are asked for. */
export function Some<T>(props: { of: T[]; first: number; children: (shown: T[]) => ReactNode }): ReactNode {
  const [shown, setShown] = useState(props.first);
  const hidden = props.of.length - shown;
  return (
    <>
      {props.children(props.of.slice(0, shown))}
      {hidden > 0 && (
        <button className="link" onClick={() => setShown(shown * 10)}>
          Show {Math.min(hidden, shown * 9).toLocaleString("en")} more
        </button>
      )}
    </>
  );
}
