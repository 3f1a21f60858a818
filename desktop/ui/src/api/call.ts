import type { Code, Error as ErrorBody, Problem, Routes } from "./types";

/** A refusal by the gateway or, with the code "unavailable", a failure to reach it. */
export class Refusal extends Error {
  readonly code: Code;
  readonly hint: string;
  readonly problems: Problem[];

  constructor(body: ErrorBody) {
    super(body.message);
    this.code = body.code;
    this.hint = body.hint;
    this.problems = body.problems ?? [];
  }
}

export const refused = (error: unknown, code: Code): boolean => error instanceof Refusal && error.code === code;

const silent = (): Refusal =>
  new Refusal({
    code: "unavailable",
    message: "the gateway has not answered",
    hint: "It may still act. If it does not, try again.",
  });

const unreachable = (): Refusal =>
  new Refusal({ code: "unavailable", message: "the gateway cannot be reached", hint: "Try again in a moment." });

/** The part of a sign-in that is not in the cookie. See `SignedIn`. */
export const proof = {
  get: (): string | undefined => localStorage.getItem("proof") ?? undefined,
  set: (value?: string): void => (value ? localStorage.setItem("proof", value) : localStorage.removeItem("proof")),
};

type Params = Record<string, string | number | boolean | string[] | undefined>;

/** Fills in a path's {names}, and puts the other parameters in the query. */
export function address(pattern: string, params: Params): string {
  const query = new URLSearchParams();
  let path = pattern;
  for (const [name, value] of Object.entries(params)) {
    if (value === undefined || value === "") continue;
    if (path.includes(`{${name}}`)) path = path.replace(`{${name}}`, encodeURIComponent(String(value)));
    else for (const item of [value].flat()) query.append(name, String(item));
  }
  return query.size > 0 ? `${path}?${query}` : path;
}

interface Options {
  signal?: AbortSignal;
  headers?: Record<string, string>;
  /** How many milliseconds the reply may take to begin. The default is any. */
  patience?: number;
  /** A longer reply is refused as "too_large", unread. */
  maxBytes?: number;
  /** Has a reply that is not JSON returned as an ArrayBuffer, and not as text. */
  bytes?: boolean;
}

/** Makes a request, and returns once its reply has begun. A body that is a string is sent as it is, and any other as JSON. */
export async function open(method: string, url: string, body: unknown, options: Options): Promise<Response> {
  const { signal, headers, patience, maxBytes = Infinity } = options;
  const request = new AbortController();
  const timer = patience && setTimeout(() => request.abort(), patience);
  const response = await fetch(url, {
    method,
    signal: AbortSignal.any(signal ? [signal, request.signal] : [request.signal]),
    headers: { "Crew-Proof": proof.get() ?? "", ...headers },
    body: typeof body === "string" ? body : JSON.stringify(body),
  })
    .catch(() => Promise.reject(request.signal.aborted ? silent() : unreachable()))
    .finally(() => clearTimeout(timer));
  if (Number(response.headers.get("Content-Length")) > maxBytes) {
    request.abort();
    throw new Refusal({ code: "too_large", message: "this is too large to be shown here", hint: "" });
  }
  return response;
}

/** Makes a request as `open` does, and reads its reply. */
export async function send<T>(method: string, url: string, body?: unknown, options: Options = {}): Promise<T> {
  const response = await open(method, url, body, options);
  const isJSON = response.headers.get("Content-Type")?.includes("json");
  const form = isJSON ? "json" : options.bytes ? "arrayBuffer" : "text";
  const reply: unknown = await response[form]().catch(() => Promise.reject(unreachable()));
  if (!response.ok) throw isJSON ? new Refusal(reply as ErrorBody) : unreachable();
  return reply as T;
}

export type Route = keyof Routes;
export type Request<R extends Route> = Routes[R]["request"];
export type Reply<R extends Route> = Routes[R]["reply"];

/** Calls one of the gateway's routes. */
export function call<R extends Route>(route: R, request: Request<R>, options?: Options): Promise<Reply<R>> {
  const [method = "", pattern = ""] = route.split(" ");
  const { body, ...params } = request as { body?: unknown };
  return send(method, address(pattern, params), body, { patience: 30_000, ...options });
}

/** Returns an idempotency key. A request that is sent again with the same one counts once. */
export const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

export const keyed = (key: string): Options => ({ headers: { "Idempotency-Key": key } });
