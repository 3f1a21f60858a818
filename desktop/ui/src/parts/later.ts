import { useQuery, type UseQueryResult } from "@tanstack/react-query";

/** Returns a hook for a large part of the dashboard, which is fetched only once it is needed. */
export function later<Module>(name: string, load: () => Promise<Module>): (wanted?: boolean) => UseQueryResult<Module> {
  const missing = (): Promise<never> =>
    Promise.reject(new Error(`the ${name} could not be loaded. Reload the page to try again.`));
  const queryFn = (): Promise<Module> => load().catch(missing);
  return function usePart(enabled = true) {
    return useQuery({ queryKey: ["part", name], queryFn, enabled, staleTime: Infinity, gcTime: Infinity });
  };
}
