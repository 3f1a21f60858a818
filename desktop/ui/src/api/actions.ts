import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { call, type Reply, type Request, type Route } from "./call";
import { refresh } from "./queries";

/** Something that a person does. Its button shows `busy` as `aria-busy`. */
export interface Action<In, Out> {
  /** Does nothing while it is under way already. `then` is called if it succeeds. */
  start: (input: In, then?: (result: Out) => void) => void;
  busy: boolean;
  /** What it is busy with. */
  input?: In;
  result?: Out;
  error: Error | null;
}

interface Options {
  /** It stays busy until this has been read again, so that its button is never offered on old facts. */
  changes?: Route;
  /** Leaves showing the error to the caller. Otherwise that is a toast. */
  inPlace?: boolean;
}

export function useEffort<In, Out>(
  perform: (input: In) => Promise<Out>,
  { changes, inPlace }: Options = {},
): Action<In, Out> {
  const { mutateAsync, isPending, variables, data, error } = useMutation({
    mutationFn: (input: In) => perform(input),
    onSuccess: () => changes && refresh(changes),
    onError: () => void (changes && refresh(changes)),
    meta: { inPlace },
  });
  const underWay = useRef(false); // isPending follows only with the next drawing
  function start(input: In, then?: (result: Out) => void): void {
    if (underWay.current) return;
    underWay.current = true;
    void mutateAsync(input)
      .then(then, () => {})
      .finally(() => (underWay.current = false));
  }
  return { start, busy: isPending, input: isPending ? variables : undefined, result: data, error };
}

/** Calls a route that changes something. */
export function useAction<R extends Route>(route: R, changes?: Route): Action<Request<R>, Reply<R>> {
  return useEffort((request: Request<R>) => call(route, request), { changes });
}
