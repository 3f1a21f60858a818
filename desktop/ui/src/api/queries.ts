import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  useInfiniteQuery,
  useQuery,
} from "@tanstack/react-query";
import type { UseQueryResult } from "@tanstack/react-query";
import { toast } from "../parts/Toasts";
import { call, refused, type Reply, type Request, type Route } from "./call";
import { roles, type Approval, type Device, type Run, type Status } from "./types";

/** The most items that the gateway puts in a page. */
export const everything = { limit: 10000 };

export const cache: QueryClient = new QueryClient({
  defaultOptions: {
    // Events say when to read again. The gateway may be on this machine, so being offline settles nothing.
    queries: { retry: false, networkMode: "always", refetchOnWindowFocus: false, structuralSharing: false },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onError(error, query) {
      if (refused(error, "unauthorized") && query.queryKey[0] !== "GET /api/status") void refresh("GET /api/status");
    },
  }),
  mutationCache: new MutationCache({ onError: (error, _input, _result, { meta }) => meta?.inPlace || toast(error) }),
});

export const refresh = (route: Route, request?: object): Promise<void> =>
  cache.invalidateQueries({ queryKey: request ? [route, request] : [route] });

export function useRoute<R extends Route>(
  route: R,
  request: Request<R>,
  options: { enabled?: boolean; refetchInterval?: number } = {},
): UseQueryResult<Reply<R>> {
  return useQuery({
    queryKey: [route, request],
    queryFn: ({ signal }) => call(route, request, { signal }),
    ...options,
  });
}

const runKey = (id: string): [Route, object] => ["GET /api/runs/{id}", { id }];

/** Reads a run. Of one that `useRun` has read before, it fetches only the tasks that have changed. */
export async function readRun(id: string, signal: AbortSignal): Promise<Run> {
  const known = cache.getQueryData<Run>(runKey(id));
  const run = await call("GET /api/runs/{id}", { id, since: known?.seq }, { signal });
  if (!known) return run;
  if (run.tasks.length === 0) return { ...run, tasks: known.tasks };
  // A map keeps a name's first place, and its last value.
  return { ...run, tasks: [...new Map([...known.tasks, ...run.tasks].map((task) => [task.name, task])).values()] };
}

export const useRun = (id: string): UseQueryResult<Run> =>
  useQuery({ queryKey: runKey(id), queryFn: ({ signal }) => readRun(id, signal) });

/** Reads a list a page at a time. */
export function usePages<R extends "GET /api/runs" | "GET /api/permissions">(route: R, request: Request<R>) {
  const pages = useInfiniteQuery({
    queryKey: [route, request, "pages"],
    queryFn: ({ signal, pageParam }) => call(route, { ...request, cursor: pageParam, limit: 50 }, { signal }),
    placeholderData: keepPreviousData,
    initialPageParam: "",
    getNextPageParam: (page: Reply<R>) => page.next,
  });
  /** An event has the list read again, which cancels a request for more. So this asks until the page is there. */
  async function fetchNextPage(): Promise<void> {
    const had = pages.data?.pages.length;
    let now;
    do now = await pages.fetchNextPage({ cancelRefetch: false });
    while (now.hasNextPage && !now.isError && now.data?.pages.length === had);
  }
  return { ...pages, fetchNextPage };
}

/** Describes the gateway. Only for use inside the shell, which waits for it. */
export function useStatus(): Status {
  return useQuery({ queryKey: ["GET /api/status"], queryFn: readStatus, refetchOnMount: false }).data as Status;
}

export const readStatus = (): Promise<Status> => call("GET /api/status", {}, { signal: AbortSignal.timeout(10_000) });

export function useMay(right: keyof typeof roles): boolean {
  const { role } = useStatus().you;
  return roles[right].some((holder) => holder === role);
}

export const useMayControl = (run: Run): boolean =>
  useMay(useStatus().you.token_id === run.submitter.token_id ? "submit" : "operate");

export const usePending = (): UseQueryResult<{ items: Approval[] }> => useRoute("GET /api/permissions", everything);

export const useDevices = (): UseQueryResult<{ items: Device[] }> => useRoute("GET /api/devices", everything);
