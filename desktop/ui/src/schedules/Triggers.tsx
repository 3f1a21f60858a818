import type { ReactNode } from "react";
import { everything, useRoute } from "../api/queries";
import type { Delivery, Resource } from "../api/types";
import { capitalize } from "../format";
import { Loaded, Section } from "../parts/Page";
import { Badge } from "../parts/Status";
import { When } from "../parts/Time";
import { link } from "../router";

interface Spec {
  repo: string;
  on: string | string[];
  workflow: string | { name: string };
}

export function Triggers(): ReactNode {
  return (
    <Loaded query={useRoute("GET /api/triggers", everything)}>
      {({ items }) => items.map((t) => <Trigger key={`${t.metadata.atespace}/${t.metadata.name}`} trigger={t} />)}
    </Loaded>
  );
}

function Trigger({ trigger: { metadata, spec, status } }: { trigger: Resource }): ReactNode {
  const { name, atespace } = metadata;
  const { repo, on, workflow } = spec as Spec;
  return (
    <Section
      title={atespace === "default" ? name : `${atespace}/${name}`}
      about={
        <>
          Runs {typeof workflow === "object" ? workflow.name : workflow} for each {[on].flat().map(inWords).join(", ")}{" "}
          in <code>{repo}</code>.{" "}
          {status?.reason && (
            <strong>
              {status.phase === "Paused" && "Paused. "}
              {capitalize(status.reason)}.
            </strong>
          )}
        </>
      }
    >
      {status?.deliveries && <Deliveries deliveries={status.deliveries} />}
    </Section>
  );
}

const inWords = (kind: string): string => kind.replace("_", " ");

function Deliveries({ deliveries }: { deliveries: Delivery[] }): ReactNode {
  return (
    <table>
      <thead>
        <tr>
          <th>Event</th>
          <th>Outcome</th>
          <th>Run</th>
        </tr>
      </thead>
      <tbody>
        {deliveries.map(({ at, kind, subject, author, run_id, reply, reason = "", status }, i) => (
          <tr key={i}>
            <td>
              {capitalize(inWords(kind))} {subject}
              <small>
                <When time={at} />
                {author && `, by ${author}`}
              </small>
            </td>
            <td>{run_id && !status ? "No longer kept" : <Badge state={status ?? "skipped"} />}</td>
            <td>
              {reply && "Replied to "}
              {run_id ? <a href={link("runs", run_id)}>{run_id}</a> : reason}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
