import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import { useState } from "react";
import { call, refused, type Request } from "../api/call";
import type { Run } from "../api/types";
import { go, link } from "../router";

const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Starts a run and opens it. Trying again after a lost reply joins the first run, and starts no second. */
export function useStart<R extends "POST /api/runs" | "POST /api/workflows/{name}/runs">(
  route: R,
): UseMutationResult<Run, Error, Request<R>> {
  const [key, setKey] = useState(newKey);
  return useMutation({
    mutationFn: (request): Promise<Run> => call(route, request, { headers: { "Idempotency-Key": key } }),
    onSuccess: (run) => go(link("runs", run.id)),
    onError: (error) => void (refused(error, "unavailable") || setKey(newKey)),
    meta: { inPlace: true },
  });
}

/** Text that is kept for as long as the tab is, so that leaving the page loses nothing. */
export function useDraft(name: string, initial = ""): [string, (text: string) => void] {
  const [text, setText] = useState(() => sessionStorage.getItem(name) ?? initial);
  function keep(typed: string): void {
    setText(typed);
    if (typed.length < 1_000_000) sessionStorage.setItem(name, typed); // the store is small
  }
  return [text, keep];
}
