// Pages live in the fragment, so that the gateway and the desktop app need serve only one.
import { useSyncExternalStore } from "react";

export interface Place {
  path: string[];
  query: URLSearchParams;
}

function watch(changed: () => void): () => void {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
}

export function usePlace(): Place {
  const [path = "", query] = useSyncExternalStore(watch, () => location.hash.slice(2)).split("?");
  return { path: path.split("/").map(decodeSegment), query: new URLSearchParams(query) };
}

const decodeSegment = (segment: string): string => new URLSearchParams(`s=${segment}`).get("s") ?? "";

export const link = (...path: string[]): string => `#/${path.map(encodeURIComponent).join("/")}`;

export const taskLink = (run: string, task: string): string => link("runs", run, task);

export const go = (to: string): void => location.assign(to);

/** Goes somewhere without leaving this place in the history. */
export const redirect = (to: string): void => location.replace(to);
