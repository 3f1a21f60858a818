import {
  Blocks,
  CalendarClock,
  ChartColumn,
  ChevronRight,
  Compass,
  Ellipsis,
  Inbox,
  LoaderCircle,
  MonitorSmartphone,
  Plus,
  Settings,
  Workflow,
  type LucideIcon,
} from "lucide-react";
import { useIsMutating } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useLive } from "./api/live";
import { useMay, usePending, useStatus } from "./api/queries";
import { ApprovalsPage } from "./approvals/ApprovalsPage";
import { DevicesPage } from "./devices/DevicesPage";
import { NewRunPage } from "./newrun/NewRunPage";
import { Boundary } from "./parts/Boundary";
import { useKeys, useSettled } from "./parts/hooks";
import { Empty, Page, Waiting } from "./parts/Page";
import { go, link, usePlace, type Place } from "./router";
import { RunPage } from "./runs/RunPage";
import { RunsPage } from "./runs/RunsPage";
import { SchedulesPage } from "./schedules/SchedulesPage";
import { AgentsPage } from "./settings/AgentsPage";
import { PluginsPage } from "./settings/PluginsPage";
import { SettingsPage } from "./settings/SettingsPage";
import { SpendingPage } from "./spending/SpendingPage";

interface Area {
  segment: string;
  name: string;
  icon: LucideIcon;
  page: (place: Place) => ReactNode;
  /** A phone has room for a few, and lists the rest under More. */
  onPhone?: boolean;
}

const areas: Area[] = [
  {
    segment: "",
    name: "Approvals",
    icon: Inbox,
    page: ({ query }) => <ApprovalsPage first={query.get("approval")} />,
    onPhone: true,
  },
  { segment: "runs", name: "Runs", icon: Workflow, page: runsArea, onPhone: true },
  { segment: "spending", name: "Spending", icon: ChartColumn, page: () => <SpendingPage />, onPhone: true },
  { segment: "schedules", name: "Schedules", icon: CalendarClock, page: () => <SchedulesPage /> },
  { segment: "devices", name: "Devices", icon: MonitorSmartphone, page: () => <DevicesPage /> },
  { segment: "plugins", name: "Plugins", icon: Blocks, page: pluginsArea },
  { segment: "settings", name: "Settings", icon: Settings, page: () => <SettingsPage /> },
];

function runsArea({ path: [, id, task, view] }: Place): ReactNode {
  if (id === "new") return <NewRunPage />;
  return id ? <RunPage key={id} id={id} taskName={task} reviewing={view === "review"} /> : <RunsPage />;
}

function pluginsArea({ path: [, page] }: Place): ReactNode {
  return page === "agents" ? <AgentsPage /> : <PluginsPage />;
}

function MorePage(): ReactNode {
  return (
    <Page title="More" layout="narrow">
      <ul className="list menu">
        {areas
          .filter(({ onPhone }) => !onPhone)
          .map((area) => (
            <li key={area.name}>
              <a href={link(area.segment)}>
                <area.icon />
                <span className="grow">{area.name}</span>
                <ChevronRight />
              </a>
            </li>
          ))}
      </ul>
    </Page>
  );
}

function NotFound(): ReactNode {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no such page">
        <a href={link()}>Go to approvals</a>
      </Empty>
    </Page>
  );
}

/** Says so while the gateway is out of reach, or slow to answer something that the person did. */
function Outage({ linked }: { linked: boolean }): ReactNode {
  const acting = useIsMutating() > 0;
  const slow = useSettled(acting, 3000) && acting;
  return (
    <output className="outage">
      {(!linked || slow) && (
        <p>
          <LoaderCircle />
          {linked ? "Still waiting for an answer…" : "Reconnecting to the gateway. What you see may be out of date."}
        </p>
      )}
    </output>
  );
}

export function Shell(): ReactNode {
  const place = usePlace();
  const linked = useLive();
  const { you, url, runs_running } = useStatus();
  const pending = usePending().data?.items.length ?? 0;
  const maySubmit = useMay("submit");
  const here = areas.find((area) => area.segment === place.path[0]);
  useKeys({
    ...Object.fromEntries(areas.map((area, i) => [i + 1, () => go(link(area.segment))])),
    n: maySubmit && (() => go(link("runs", "new"))),
  });

  return (
    <div className="shell">
      <nav aria-label="Pages">
        <div className="brand">
          <img src="/icon.svg" alt="" />
          <div>
            <strong>AXCrew</strong>
            <small>{new URL(url).host}</small>
          </div>
        </div>
        {maySubmit && (
          <a className="button new-run" href={link("runs", "new")} aria-keyshortcuts="n">
            <Plus />
            <span className="label">New run</span>
            <kbd aria-hidden>N</kbd>
          </a>
        )}
        {areas.map((area, i) => (
          <a
            key={area.name}
            className={area.onPhone ? "area" : "area roomy"}
            title={area.name}
            href={link(area.segment)}
            aria-current={area === here && "page"}
            aria-keyshortcuts={String(i + 1)}
          >
            <area.icon />
            <span className="label">{area.name}</span>
            {area.name === "Approvals" && pending > 0 && <span className="tally urgent">{pending}</span>}
            {area.name === "Runs" && runs_running > 0 && <span className="tally">{runs_running}</span>}
          </a>
        ))}
        <a className="area cramped" href={link("more")} aria-current={!here?.onPhone && "page"}>
          <Ellipsis />
          More
        </a>
        <div className="you">
          <span className="avatar" aria-hidden>
            {Array.from(you.name)[0]}
          </span>
          <div>
            <strong>{you.name}</strong>
            <small>{you.role}</small>
          </div>
          <span className={`pulse ${linked ? "good" : "warn"}`}>{linked ? "Live" : "Offline"}</span>
        </div>
      </nav>
      <main>
        <Outage linked={linked} />
        <output className="unseen">{pending > 0 && `Approvals waiting: ${pending}`}</output>
        <Waiting value={pending}>
          <Boundary key={place.path.slice(0, 2).join("/")}>
            {here?.page(place) ?? (place.path[0] === "more" ? <MorePage /> : <NotFound />)}
          </Boundary>
        </Waiting>
      </main>
    </div>
  );
}
