import { Plus, Search, SearchX, Workflow } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { everything, useMay, usePages, useRoute } from "../api/queries";
import type { RunSummary } from "../api/types";
import { capitalize, dollars } from "../format";
import { useGraph } from "../graph/later";
import { Choice, Select, type Option } from "../parts/Form";
import { useKeys, usePhone } from "../parts/hooks";
import { Empty, Loaded, More, Page } from "../parts/Page";
import { stateOfRun, StatusIcon } from "../parts/Status";
import { Elapsed, When } from "../parts/Time";
import { useTyped } from "../parts/typed";
import { link, setParams, useOption, usePlace } from "../router";
import { Progress } from "./Progress";

const statuses = ["running", "completed", "failed", "cancelled"] as const;
const audiences = ["all", "mine", "waiting for me"] as const;

let lastSeen = link("runs");

/** Leads back to the list, as it was last filtered. */
export const lastList = (): { name: string; href: string } => ({ name: "Runs", href: lastSeen });

export function RunsPage(): ReactNode {
  const { query } = usePlace();
  useGraph(!usePhone()); // it is likely to be needed next
  useEffect(() => void (lastSeen = location.hash));
  const [whose, setWhose] = useOption("show", audiences, "all");
  const [typed, setTyped] = useTyped("q");
  const status = statuses.find((each) => each === query.get("status"));
  const [workflow, q] = [query.get("workflow") ?? "", query.get("q") ?? ""];
  const pages = usePages("GET /api/runs", {
    status,
    workflow,
    q,
    mine: whose === "mine",
    waiting: whose === "waiting for me",
  });
  const workflows = new Set([...(useRoute("GET /api/history/workflows", everything).data?.items ?? []), workflow]);

  const search = useRef<HTMLInputElement>(null);
  const list = useRef<HTMLUListElement>(null);
  function move(by: number): void {
    const links = [...(list.current?.querySelectorAll("a") ?? [])];
    links[links.findIndex((a) => a === document.activeElement) + by]?.focus();
  }
  useKeys({ "/": () => search.current?.focus(), j: () => move(1), k: () => move(-1) });
  const newRun = useMay("submit") && (
    <a className="button primary" href={link("runs", "new")}>
      <Plus />
      New run
    </a>
  );

  function results(runs: RunSummary[]): ReactNode {
    if (runs.length > 0) {
      return (
        <ul ref={list} className="runs" aria-label="Runs" aria-busy={pages.isPlaceholderData}>
          {runs.map((run) => (
            <Row key={run.id} run={run} />
          ))}
        </ul>
      );
    }
    return query.size > 0 ? (
      <Empty icon={SearchX} title="No run matches">
        <a href={link("runs")}>Show all runs</a>
      </Empty>
    ) : (
      <Empty icon={Workflow} title="No runs yet">
        <p>
          Give an agent a prompt, or run a workflow, from here or with <code>axcrew run FILE</code>.
        </p>
        {newRun}
      </Empty>
    );
  }

  return (
    <Page title="Runs">
      <div className="toolbar filters">
        <label className="search">
          <Search />
          <input
            ref={search}
            type="search"
            aria-label="Search runs"
            aria-keyshortcuts="/"
            placeholder="Search titles, prompts and IDs"
            maxLength={256}
            value={typed}
            onChange={(e) => setTyped(e.target.value)}
            onKeyDown={(e) => (e.key === "Enter" || e.key === "ArrowDown") && (e.preventDefault(), move(1))}
          />
          <kbd aria-hidden>/</kbd>
        </label>
        <Choice label="Whose" look="segments" options={audiences} value={whose} onChange={setWhose} />
        <Select
          aria-label="Status"
          options={[["", "Any status"], ...statuses.map((each): Option => [each, capitalize(each)])]}
          value={status ?? ""}
          onChange={(to) => setParams({ status: to })}
        />
        <Select
          aria-label="Workflow"
          options={[["", "Any workflow"], ...[...workflows].filter(Boolean)]}
          value={workflow}
          onChange={(to) => setParams({ workflow: to })}
        />
      </div>
      <Loaded query={pages}>{(data) => results(data.pages.flatMap((page) => page.items))}</Loaded>
      <More pages={pages} />
    </Page>
  );
}

function Row({ run }: { run: RunSummary }): ReactNode {
  return (
    <li>
      <a href={link("runs", run.id)}>
        <StatusIcon state={stateOfRun(run)} />
        <span className="what">
          <strong className="clip">{run.title ?? run.workflow}</strong>
          <small className="facts">
            {run.title && <span className="clip">{run.workflow}</span>}
            <span className="clip who">{run.submitter.name}</span>
            <code className="roomy">{run.id}</code>
          </small>
        </span>
        <span className="roomy">
          <Progress counts={run.counts} />
        </span>
        <small className="roomy end number">{run.usage?.usd && dollars(run.usage.usd)}</small>
        <small className="roomy end">
          <Elapsed of={run} />
        </small>
        <small className="end">
          <When time={run.started_at} />
        </small>
      </a>
    </li>
  );
}
