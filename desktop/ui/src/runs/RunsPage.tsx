import { Plus, SearchX, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import { address } from "../api/call";
import { useMay, usePages, useRoute } from "../api/queries";
import type { RunStatus, RunSummary } from "../api/types";
import { Choice } from "../parts/Form";
import { Empty, Loaded, More, Page } from "../parts/Page";
import { Badge, StatusIcon } from "../parts/Status";
import { Elapsed, When } from "../parts/Time";
import { link, redirect } from "../router";
import { Progress } from "./Progress";

const statuses = ["all", "running", "completed", "failed", "cancelled"] as const;

export function RunsPage({ query }: { query: URLSearchParams }): ReactNode {
  const status = (query.get("status") ?? undefined) as RunStatus | undefined;
  const workflow = query.get("workflow") ?? "";
  const pages = usePages("GET /api/runs", { status, workflow });
  const recent = useRoute("GET /api/runs", { limit: 200 }).data?.items ?? [];
  const workflows = [...new Set([workflow, ...recent.map((run) => run.workflow)])].filter(Boolean).toSorted();
  const filter = (change: object): void => redirect(address(link("runs"), { status, workflow, ...change }));
  const newRun = useMay("submit") && (
    <a className="button primary" href={link("runs", "new")}>
      <Plus />
      New run
    </a>
  );

  return (
    <Page title="Runs" actions={newRun}>
      <div className="toolbar">
        <Choice
          label="Status"
          look="segments"
          options={statuses}
          value={status ?? "all"}
          onChange={(to) => filter({ status: to === "all" ? "" : to })}
        />
        <select aria-label="Workflow" value={workflow} onChange={(e) => filter({ workflow: e.target.value })}>
          <option value="">All workflows</option>
          {workflows.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </div>
      <Loaded query={pages}>
        {(data) => {
          const runs = data.pages.flatMap((page) => page.items);
          if (runs.length > 0) return <RunTable runs={runs} />;
          if (status || workflow)
            return (
              <Empty icon={SearchX} title="No run matches">
                <a href={link("runs")}>Show all runs</a>
              </Empty>
            );
          return (
            <Empty icon={Workflow} title="No runs yet">
              <p>
                Give an agent a prompt, or run a workflow, from here or with <code>axcrew run FILE</code>.
              </p>
              {newRun}
            </Empty>
          );
        }}
      </Loaded>
      <More pages={pages} />
    </Page>
  );
}

function RunTable({ runs }: { runs: RunSummary[] }): ReactNode {
  return (
    <table>
      <thead>
        <tr>
          <th>Workflow</th>
          <th className="roomy">Status</th>
          <th>Tasks</th>
          <th className="roomy">Started by</th>
          <th className="roomy end">Duration</th>
          <th className="end">Started</th>
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => {
          const state = run.counts.waiting ? "waiting" : run.status;
          return (
            <tr key={run.id} className="linked">
              <td className="lead">
                <a href={link("runs", run.id)}>
                  <span className="cramped">
                    <StatusIcon state={state} />
                  </span>
                  <strong className="clip">{run.title ?? run.workflow}</strong>
                  <code className="roomy muted">{run.id}</code>
                </a>
              </td>
              <td className="roomy">
                <Badge state={state} />
              </td>
              <td>
                <Progress counts={run.counts} />
              </td>
              <td className="roomy muted">{run.submitter.name}</td>
              <td className="roomy muted end">
                <Elapsed of={run} />
              </td>
              <td className="muted end">
                <When time={run.started_at} />
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
