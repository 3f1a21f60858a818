import { useRef, type ReactNode } from "react";
import type { Problem } from "../api/types";
import { useViewport } from "../parts/hooks";

const lineHeight = 20;

/** A text area with line numbers, and each problem written beside its line. */
export function Editor({
  text,
  problems,
  onChange,
}: {
  text: string;
  problems: Problem[];
  onChange: (text: string) => void;
}): ReactNode {
  const area = useRef<HTMLTextAreaElement>(null);
  const view = useViewport(area);
  const lines = text.split("\n");
  const first = Math.floor(view.top / lineHeight);

  function show({ line, column }: Problem): void {
    const at = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, column - 1);
    area.current?.focus();
    area.current?.setSelectionRange(at, at);
    area.current?.scrollTo({ top: line * lineHeight - view.height / 2 });
  }

  return (
    <div className="editor">
      <div className="surface">
        <div className="underlay" aria-hidden style={{ top: first * lineHeight - view.top }}>
          {lines.slice(first, first + view.height / lineHeight + 2).map((line, i) => {
            const problem = problems.find((p) => p.line === first + i + 1);
            return (
              <div key={i} className={problem ? "line removed" : "line"}>
                <span className="gutter">{first + i + 1}</span>
                {problem && (
                  <>
                    <span className="ghost" style={{ marginLeft: -view.left }}>
                      {line}
                    </span>
                    <span className="bad">{problem.message}</span>
                  </>
                )}
              </div>
            );
          })}
        </div>
        <textarea
          ref={area}
          aria-label="Workflow file"
          aria-invalid={problems.length > 0}
          required
          wrap="off"
          spellCheck={false}
          autoCapitalize="off"
          value={text}
          onChange={(e) => onChange(e.target.value)}
        />
      </div>
      <ul aria-label="Problems" aria-live="polite">
        {problems.map((problem, i) => (
          <li key={i}>
            <button type="button" className="quiet" onClick={() => show(problem)}>
              <code className="bad">
                {problem.line}:{problem.column}
              </code>
              {problem.message}
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
