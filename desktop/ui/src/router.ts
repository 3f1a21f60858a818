// Pages live in the fragment, so that the gateway and the desktop app need serve only one.
import { useSyncExternalStore } from "react";
import { watchers } from "./parts/watchers";

export interface Place {
  path: string[];
  query: URLSearchParams;
}

// All parts learn of a new place together. Otherwise one from the page before could see its query, and change it.
let shown = location.hash;
const { watch, notify } = watchers();

addEventListener("hashchange", () => {
  shown = location.hash;
  notify();
});

function placeOf(hash: string): Place {
  const [path = "", query] = hash.slice(2).split("?");
  return { path: path.split("/").map(decodeSegment), query: new URLSearchParams(query) };
}

export const usePlace = (): Place => placeOf(useSyncExternalStore(watch, () => shown));

const decodeSegment = (segment: string): string => new URLSearchParams(`s=${segment}`).get("s") ?? "";

export const link = (...path: string[]): string => `#/${path.map(encodeURIComponent).join("/")}`;

type Params = Record<string, string | number | null | undefined>;

/** Adds a query to a link, without the parameters that are empty. */
function withQuery(to: string, params: Params): string {
  const query = new URLSearchParams(Object.entries(params).flatMap(([name, v]) => (v ? [[name, String(v)]] : [])));
  return query.size > 0 ? `${to}?${query}` : to;
}

export const taskLink = (run: string, task: string, params: Params = {}): string =>
  withQuery(link("runs", run, task), params);

export const reviewLink = (run: string, task: string, params: Params = {}): string =>
  withQuery(link("runs", run, task, "review"), params);

export const go = (to: string): void => location.assign(to);

/** Changes the query of this place, and adds nothing to the history. It does nothing once the place is being left. */
export function setParams(change: Params): void {
  if (location.hash !== shown) return;
  const { path, query } = placeOf(shown);
  history.replaceState(null, "", withQuery(link(...path), { ...Object.fromEntries(query), ...change }));
  dispatchEvent(new Event("hashchange"));
}

/** State that is kept in the address. It is one of `options`, and `usual` if the address names none of them. */
export function useOption<T extends string>(name: string, options: readonly T[], usual: T): [T, (to: T) => void] {
  const given = usePlace().query.get(name);
  return [options.find((option) => option === given) ?? usual, (to) => setParams({ [name]: to === usual ? "" : to })];
}
