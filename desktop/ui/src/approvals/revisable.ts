import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { readRun } from "../api/queries";
import type { Approval } from "../api/types";
import { scopeOf } from "../review/scope";

/**
 * Says whether an approval is a gate's, with an agent ahead of it that could make changes. It is false until that is
 * known, since a button that went away would leave Deny or Allow under the finger. If it cannot be known, it is true.
 */
export function useRevisable({ kind, run_id, task_id, requested_at }: Approval): boolean {
  // All that is ahead of a gate has ended, so one reading serves every gate that asked at that moment, for good.
  const { data: run, isError } = useQuery({
    queryKey: ["run at a gate", run_id, requested_at],
    queryFn: ({ signal }) => readRun(run_id, signal),
    enabled: kind === "gate",
    staleTime: "static",
    gcTime: 30_000,
  });
  return useMemo(() => {
    const gate = run?.tasks.find(({ name }) => name === task_id);
    return run && gate ? scopeOf(run, gate, true).agents.length > 0 : isError;
  }, [run, task_id, isError]);
}
