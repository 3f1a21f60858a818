import type { ReactNode } from "react";
import type { Approval, Ask } from "../api/types";
import { Patch } from "../diff/Patch";
import { count } from "../format";
import { Exact } from "../parts/Exact";
import { Changes } from "./Changes";

const wishes: Record<string, string> = {
  shell: "run a command",
  read: "read a file",
  write: "change files",
  network: "reach the network",
  subagent: "start a subagent",
};

/** Says what is asked. A tool's own title only repeats its detail. */
export function headline({ kind, title, detail, capability = "", tool }: Ask): string {
  if (kind !== "tool" || !detail) return title;
  return `The agent wants to ${wishes[capability] ?? `use ${tool}`}`;
}

/** Shows the command and the variables that an approval would let run, to the letter. */
export function WillRun({ ask }: { ask: Ask }): ReactNode {
  const env = ask.env?.map((v) =>
    v.secret ? `${v.name} ← secret ${v.secret.name}/${v.secret.key}` : `${v.name}=${v.value ?? ""}`,
  );
  return (
    <>
      {ask.detail && <Listing caption={ask.tool ?? "Will run"} text={ask.detail} />}
      {env && <Listing caption="Environment" text={env.join("\n")} />}
    </>
  );
}

/** Shows all that an approval would let through, or leads to it. */
export function Asked({ ask }: { ask: Approval }): ReactNode {
  return (
    <>
      <WillRun ask={ask} />
      {ask.changes ? <Changes approval={ask} reviews={ask.changes} /> : ask.diff && <Patch text={ask.diff} />}
      {saysMore(ask) && (
        <details open={!ask.diff}>
          <summary>All arguments</summary>
          <Listing caption="JSON" text={JSON.stringify(ask.arguments, null, 2)} />
        </details>
      )}
    </>
  );
}

function saysMore({ arguments: given, detail }: Ask): boolean {
  return given !== undefined && Object.values(given ?? {}).some((value) => value !== detail);
}

// A listing is never cut or scrolled, so that nothing can hide below its edge.
function Listing({ caption, text }: { caption: string; text: string }): ReactNode {
  const lines = text.replace(/\n$/, "");
  const length = lines.split("\n").length;
  return (
    <figure className="listing">
      <figcaption>
        <Exact text={caption} />
        {length > 1 && <span>{count(length, "line")}</span>}
      </figcaption>
      <pre>
        <Exact text={lines} />
      </pre>
    </figure>
  );
}
