// Keeps what is on the screen current. An event only says what to read again, so the rules stay in the gateway.
import { useEffect, useState } from "react";
import { call, refused, type Route } from "./call";
import { follow, reconnectAll } from "./follow";
import type { CrewEvent } from "./host";
import { cache, everything, readStatus, refresh } from "./queries";
import type { PageApproval, Status } from "./types";

// Only an open task wants its output and its agent's words.
const except = ["task.output", "agent.update"];

/** How often the gateway is asked whether it is still there. */
const heartbeat = 15_000;

function outdatedBy(e: CrewEvent): Array<[Route, object?]> {
  const run: Array<[Route, object?]> = [["GET /api/runs"], ["GET /api/runs/{id}", { id: e.run_id }]];
  switch (e.kind.split(".")[0]) {
    case "device":
      return [["GET /api/devices"], ["GET /api/invitations"], ["GET /api/runs/{id}"]];
    case "resource":
      return [["GET /api/workflows"], ["GET /api/workspaces"], ["GET /api/schedules"], ["GET /api/triggers"]];
    case "schedule":
      return [["GET /api/schedules"]];
    case "trigger":
      return [["GET /api/triggers"]];
    case "settings":
      return [["GET /api/plugins/agents"]];
    case "permission":
      return [...run, ["GET /api/permissions"]];
    case "run":
      return [
        ...run,
        ["GET /api/status"],
        ["GET /api/schedules"],
        ["GET /api/triggers"],
        ["GET /api/history/workflows"],
        ["GET /api/repositories"],
      ];
    case "agent":
      return [...run, ["GET /api/spending"]];
    default:
      return e.run_id ? [...run, ["GET /api/devices"]] : [];
  }
}

/** Has a key for each thing that is being read again, and whether it has changed since that began. */
const reading = new Map<string, boolean>();

/** Reads something again, resting in proportion to what that cost, so that a huge run cannot swamp either side. */
async function reread(route: Route, request?: object): Promise<void> {
  const key = JSON.stringify([route, request]);
  if (reading.has(key)) return void reading.set(key, true);
  do {
    reading.set(key, false);
    const began = performance.now();
    // A first read that is under way may be older than the event, and would not be repeated.
    await cache.cancelQueries({ queryKey: request ? [route, request] : [route] });
    await refresh(route, request);
    await new Promise((wake) => setTimeout(wake, Math.min(100 + 5 * (performance.now() - began), 5000)));
  } while (reading.get(key));
  reading.delete(key);
}

/** Takes an approval off the screen without waiting for the list. */
export function dismiss(id: string): void {
  cache.setQueryData<PageApproval>(
    ["GET /api/permissions", everything],
    (page) => page && { ...page, items: page.items.filter((a) => a.request_id !== id) },
  );
}

/** Follows the crew from the status that the shell began with. It returns whether the link is up. */
export function useLive(): boolean {
  const [up, setUp] = useState(true);
  useEffect(() => {
    let cursor = cache.getQueryData<Status>(["GET /api/status"])?.seq ?? 0;
    let lost = false;
    async function check(): Promise<void> {
      try {
        await (lost ? call("GET /api/events", { after: String(cursor), limit: 1 }) : readStatus());
      } catch (error) {
        if (refused(error, "gone")) location.reload(); // the log was trimmed, or restored from a backup
        if (refused(error, "unauthorized")) void refresh("GET /api/status");
        if (!lost) reconnectAll();
      }
    }
    const stop = follow(
      { after: String(cursor), except },
      (e) => {
        cursor = e.seq;
        if (e.kind === "permission.resolved") dismiss(e.payload.request_id);
        for (const [route, request] of outdatedBy(e)) void reread(route, request);
      },
      (linked) => {
        if (linked && lost) void cache.invalidateQueries();
        setUp(!(lost = !linked));
        if (lost) void check();
      },
    );
    const timer = setInterval(() => {
      void check();
      void reread("GET /api/runs"); // no event tells of a run's deletion
    }, heartbeat);
    const woke = (): void => void (document.hidden || check());
    document.addEventListener("visibilitychange", woke);
    return () => {
      stop();
      clearInterval(timer);
      document.removeEventListener("visibilitychange", woke);
    };
  }, []);
  return up;
}
