import type { ReactNode } from "react";
import type { BrowserView } from "./transcript";

/** The agent's tabs, as they were after its latest step. */
export function Browser({ view: { tabs, current, picture } }: { view: BrowserView }): ReactNode {
  return (
    <section className="browser" aria-label="Browser" tabIndex={0}>
      <ul>
        {tabs.map((url, i) => (
          <li key={i} className="clip" aria-current={i === current}>
            {url}
          </li>
        ))}
      </ul>
      {picture ? (
        <img src={`data:image/jpeg;base64,${picture}`} alt="The current tab" />
      ) : (
        <p className="muted">No picture: the task has secrets, or the agent may not see this page.</p>
      )}
    </section>
  );
}
