// What a person has typed or chosen is kept in the browser, so that no tab, link, reload or crash loses it.
import { useCallback, useState, useSyncExternalStore } from "react";
import { cache } from "../api/queries";
import type { Status } from "../api/types";
import { watchers } from "./watchers";

const prefix = "kept ";
const lifetime = 30 * 86_400_000;

interface Entry {
  at: number;
  value: unknown;
}

/** Has what has been read or written, and so also what the browser's store had no room for. */
const values = new Map<string, unknown>();
const { watch, notify } = watchers();

const stored = (key: string): Entry | null => JSON.parse(localStorage.getItem(key) ?? "null") as Entry | null;

function read(key: string): unknown {
  if (!values.has(key)) values.set(key, stored(key)?.value);
  return values.get(key);
}

function write(key: string, value: unknown): void {
  values.set(key, value);
  notify();
  localStorage.removeItem(key);
  try {
    if (value !== undefined) localStorage.setItem(key, JSON.stringify({ at: Date.now(), value } satisfies Entry));
  } catch {
    // The store is full. The value lasts as long as the page.
  }
}

/** Is given the next value, or what makes it from the latest. With undefined, nothing is kept. */
export type Keep<T> = (next: T | undefined | ((latest: T) => T | undefined)) => void;

/** State that belongs to whoever is signed in, and is shared by all their tabs. */
export function useKept<T>(name: string, initial: T): [T, Keep<T>] {
  const key = `${prefix}${JSON.stringify([cache.getQueryData<Status>(["GET /api/status"])?.you.name, name])}`;
  const value = useSyncExternalStore(watch, () => read(key) as T | undefined);
  const [first] = useState(initial);
  const keep: Keep<T> = useCallback(
    (next) => write(key, next instanceof Function ? next((read(key) as T | undefined) ?? first) : next),
    [key, first],
  );
  return [value ?? initial, keep];
}

/** Forgets what was last changed before a time. */
export function forgetKept(before: number = Infinity): void {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(prefix) && (stored(key)?.at ?? 0) < before) localStorage.removeItem(key);
  }
}

export function startKeeping(): void {
  forgetKept(Date.now() - lifetime);
  addEventListener("storage", ({ key }) => {
    values.delete(key ?? "");
    notify();
  });
}
