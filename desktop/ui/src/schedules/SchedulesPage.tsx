import { CalendarClock, GitPullRequest, Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "../api/actions";
import { everything, useMay, useRoute } from "../api/queries";
import type { Delivery, Resource } from "../api/types";
import { capitalize, fullName } from "../format";
import { Empty, Loaded, Page, Section } from "../parts/Page";
import { When } from "../parts/Time";
import { go, link } from "../router";
import { Automation } from "./Automation";

export function SchedulesPage(): ReactNode {
  const triggers = useRoute("GET /api/triggers", everything, { refetchInterval: 10_000 }); // no event tells of trouble with a forge
  const hasTriggers = Boolean(triggers.data?.items.length);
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
            items.map((schedule) => <Schedule key={fullName(schedule)} schedule={schedule} />)
          )
        }
      </Loaded>
      {hasTriggers && (
        <Section title="Triggers" about="They start runs for what happens on a forge.">
          {triggers.data?.items.map((trigger) => (
            <Trigger key={fullName(trigger)} trigger={trigger} />
          ))}
        </Section>
      )}
    </Page>
  );
}

function Schedule({ schedule }: { schedule: Resource }): ReactNode {
  const {
    metadata: { name, atespace },
    spec,
    status,
  } = schedule;
  const { cron, timeZone } = spec as { cron: string; timeZone?: string };
  const paused = status?.phase === "Paused";
  const run = useAction("POST /api/schedules/{name}/runs");
  const toggle = useAction(
    paused ? "POST /api/schedules/{name}/resume" : "POST /api/schedules/{name}/pause",
    "GET /api/schedules",
  );
  const actions = useMay("operate") && (
    <div className="actions">
      <button aria-busy={toggle.busy} onClick={() => toggle.start({ name, atespace })}>
        {paused ? <CalendarClock /> : <Pause />}
        {paused ? "Resume" : "Pause"}
      </button>
      <button
        aria-busy={run.busy}
        onClick={() => run.start({ name, atespace }, ({ run_id = "" }) => go(link("runs", run_id)))}
      >
        <Play />
        Run now
      </button>
    </div>
  );
  const when = (
    <>
      at <code className="number">{cron}</code>, {timeZone || "UTC"}.{" "}
      {status?.next && (
        <>
          Next <When time={status.next} ahead />.
        </>
      )}
    </>
  );
  const occasions = status?.history?.map(({ due, by, ...firing }) => ({
    ...firing,
    at: due,
    what: by ? `Run by ${by.name}` : "On schedule",
  }));
  return (
    <Automation resource={schedule} icon={CalendarClock} when={when} actions={actions} occasions={occasions ?? []} />
  );
}

const inWords = (kind: string): string => kind.replace("_", " ");

const describe = ({ kind, subject, author, reply }: Delivery): string =>
  `${capitalize(inWords(kind))} ${subject}${author ? `, by ${author}` : ""}${reply ? ", as a reply" : ""}`;

function Trigger({ trigger }: { trigger: Resource }): ReactNode {
  const { repo, on } = trigger.spec as { repo: string; on: string | string[] };
  const when = (
    <>
      for each {new Intl.ListFormat("en").format([on].flat().map(inWords))} in <code>{repo}</code>.
    </>
  );
  const occasions = trigger.status?.deliveries?.map((delivery) => ({ ...delivery, what: describe(delivery) }));
  return <Automation resource={trigger} icon={GitPullRequest} when={when} occasions={occasions ?? []} />;
}
