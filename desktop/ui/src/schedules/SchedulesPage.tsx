import { CalendarClock, Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { everything, useAction, useMay, useRoute } from "../api/queries";
import type { Firing, Resource } from "../api/types";
import { capitalize } from "../format";
import { Empty, Loaded, Page, Section } from "../parts/Page";
import { Badge } from "../parts/Status";
import { When } from "../parts/Time";
import { go, link } from "../router";
import { Triggers } from "./Triggers";

interface Spec {
  cron: string;
  timeZone?: string;
  workflow: string | { name: string };
}

export function SchedulesPage(): ReactNode {
  const hasTriggers = Boolean(useRoute("GET /api/triggers", everything).data?.items.length);
  return (
    <Page title="Schedules" layout="narrow">
      <Loaded query={useRoute("GET /api/schedules", everything)}>
        {({ items }) =>
          items.length === 0 && !hasTriggers ? (
            <Empty icon={CalendarClock} title="No schedules yet">
              <p>
                A Schedule runs a saved workflow at set times, and a Trigger for what happens on a forge. Save one with{" "}
                <code>axcrew apply -f FILE</code>.
              </p>
            </Empty>
          ) : (
            items.map((s) => <Schedule key={`${s.metadata.atespace}/${s.metadata.name}`} schedule={s} />)
          )
        }
      </Loaded>
      <Triggers />
    </Page>
  );
}

function Schedule({ schedule: { metadata, spec, status } }: { schedule: Resource }): ReactNode {
  const { name, atespace } = metadata;
  const { cron, timeZone, workflow } = spec as Spec;
  const paused = status?.phase === "Paused";
  const run = useAction("POST /api/schedules/{name}/runs");
  const toggle = useAction(paused ? "POST /api/schedules/{name}/resume" : "POST /api/schedules/{name}/pause");
  const runNow = (): void =>
    run.mutate({ name, atespace }, { onSuccess: ({ run_id = "" }) => go(link("runs", run_id)) });
  const actions = useMay("operate") && (
    <div className="actions">
      <button disabled={toggle.isPending} onClick={() => toggle.mutate({ name, atespace })}>
        {paused ? <CalendarClock /> : <Pause />}
        {paused ? "Resume" : "Pause"}
      </button>
      <button disabled={run.isPending} onClick={runNow}>
        <Play />
        Run now
      </button>
    </div>
  );
  return (
    <Section
      title={atespace === "default" ? name : `${atespace}/${name}`}
      actions={actions}
      about={
        <>
          Runs {typeof workflow === "object" ? workflow.name : workflow} at <code>{cron}</code>, {timeZone || "UTC"}.{" "}
          {paused && <strong>Paused{status.reason && `: ${status.reason}`}.</strong>}
          {status?.next && (
            <>
              Next <When time={status.next} />.
            </>
          )}
        </>
      }
    >
      {status?.history && <History firings={status.history} />}
    </Section>
  );
}

function History({ firings }: { firings: Firing[] }): ReactNode {
  return (
    <table>
      <thead>
        <tr>
          <th>Due</th>
          <th>Outcome</th>
          <th>Run</th>
        </tr>
      </thead>
      <tbody>
        {firings.map(({ due, by, run_id, reason = "", status }, i) => (
          <tr key={i}>
            <td>
              <When time={due} />
              {by && <small>Run by {by.name}</small>}
            </td>
            <td>{run_id && !status ? "No longer kept" : <Badge state={status ?? "skipped"} />}</td>
            <td>{run_id ? <a href={link("runs", run_id)}>{run_id}</a> : capitalize(reason)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
