import { useState } from "react";
import { useEffort, type Action } from "../api/actions";
import { call, keyed, newKey, type Request } from "../api/call";
import type { Run } from "../api/types";
import { go, link } from "../router";

/** Starts a run and opens it. Sending the same again after a lost reply joins the first run, and starts no second. */
export function useStart<R extends "POST /api/runs" | "POST /api/workflows/{name}/runs">(
  route: R,
): Action<Request<R>, Run> {
  const [keys] = useState(() => new Map<string, string>());
  return useEffort(
    async (request: Request<R>) => {
      const same = JSON.stringify(request);
      const key = keys.get(same) ?? newKey();
      keys.set(same, key);
      const run: Run = await call(route, request, keyed(key));
      go(link("runs", run.id));
      return run;
    },
    { inPlace: true },
  );
}
