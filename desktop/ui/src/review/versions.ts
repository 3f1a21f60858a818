// A version of a change is what a gate once asked about, or what some attempts left.
import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { address, call, send } from "../api/call";
import type { Approval, ChangedFile, Review } from "../api/types";
import { splitPath } from "../diff/FileName";
import { isGenerated, parseDiff, type FileDiff } from "../diff/files";

export type Version =
  | { approval: Pick<Approval, "request_id" | "changes"> }
  | { run: string; attempts: Array<{ task: string; attempt: number }> };

export interface ReviewedFile extends FileDiff {
  /** Is the same in every version, and unique in each. */
  id: string;
  /** Says whose work it is, if the change has several lines of work. */
  origin: string;
  /** Is set while its lines have not been fetched. */
  load?: () => Promise<FileDiff>;
}

/** Has something worked out at most once for each file. */
export function oncePerFile<T>(compute: (file: ReviewedFile) => T): (file: ReviewedFile) => T {
  const known = new WeakMap<ReviewedFile, T>();
  return (file) => {
    if (!known.has(file)) known.set(file, compute(file));
    return known.get(file) as T;
  };
}

/** A larger diff is not read at once. A gate's can still be read file by file. */
const maxBytes = 32 << 20;

export function useChange(version?: Version): UseQueryResult<ReviewedFile[]> {
  return useQuery({
    queryKey: ["change", version && "approval" in version ? version.approval.request_id : version],
    queryFn: async ({ signal }) => arranged(version ? await filesOf(version, signal) : []),
    enabled: version !== undefined,
    staleTime: "static",
    gcTime: 30_000,
  });
}

type Part = Array<Omit<ReviewedFile, "id">>;

function filesOf(version: Version, signal: AbortSignal): Promise<Part[]> {
  if ("approval" in version) return filesAtGate(version.approval, signal);
  const { run: id, attempts } = version;
  return Promise.all(
    attempts.map(async ({ task, attempt }) => {
      const text = await call("GET /api/runs/{id}/tasks/{task}/diff", { id, task, attempt }, { signal, maxBytes });
      return parseDiff(text).map((file) => ({ ...file, origin: attempts.length > 1 ? task : "" }));
    }),
  );
}

async function filesAtGate(approval: Pick<Approval, "request_id" | "changes">, signal: AbortSignal): Promise<Part[]> {
  const { request_id, changes = [] } = approval;
  const diffOf = (commit?: string, path?: string[]): Promise<ArrayBuffer> =>
    send("GET", address("/api/permissions/{request_id}/diff", { request_id, commit, path }), undefined, {
      maxBytes,
      bytes: true,
    });
  const text = (bytes: ArrayBuffer): string => new TextDecoder().decode(bytes);
  if (changes.length === 0) return [parseDiff(text(await diffOf())).map((file) => ({ ...file, origin: "" }))];

  const reviews = changes.every(listsAllFiles)
    ? changes
    : await call("GET /api/permissions/{request_id}/changes", { request_id }, { signal });
  async function partOf(review: Review): Promise<Part> {
    const { commit, files } = review;
    const origin = originOf(review, reviews);
    const patch = sizeOf(files) <= maxBytes / reviews.length ? await diffOf(commit) : undefined;
    let at = 0;
    return files.map((listed) => {
      if (patch) return { ...read(listed, text(patch.slice(at, (at += listed.size)))), origin };
      async function load(): Promise<FileDiff> {
        const start = sizeOf(selectedBefore(listed, files));
        return read(listed, text((await diffOf(commit, [listed.path])).slice(start, start + listed.size)));
      }
      return { ...listed, hunks: [], opaque: true, text: `${commit} ${listed.offset}`, origin, load };
    });
  }
  return Promise.all(reviews.map(partOf));
}

const sizeOf = (files: ChangedFile[]): number => files.reduce((sum, { size }) => sum + size, 0);

/** A file's path also selects what else has had that name, or lies under it. Those that are listed before it come first. */
function selectedBefore(file: ChangedFile, files: ChangedFile[]): ChangedFile[] {
  return files
    .slice(0, files.indexOf(file))
    .filter(({ path, from }) => from === file.path || `${path}/`.startsWith(`${file.path}/`));
}

/** The listing has the last word on a file's name and counts. One that changes its type has two diffs. */
function read({ path, from, status, added, removed }: ChangedFile, text: string): FileDiff {
  const sections = parseDiff(text);
  const remark = sections.flatMap((section) => section.remark ?? []).join(" ");
  const [hunks, opaque] = [sections.flatMap((section) => section.hunks), sections.some((section) => section.opaque)];
  return { path, from, status, added, removed, remark, hunks, opaque, text };
}

export const listsAllFiles = ({ files, totals }: Review): boolean =>
  files.length === totals.files + (totals.repeats ?? 0);

/** Counts as a gate's totals do: a file once, even if it is listed again for what only the history has. */
export const countFiles = (files: Array<{ origin?: string; path: string }>): number =>
  new Set(files.map(({ origin, path }) => `${origin}\0${path}`)).size;

export const originOf = ({ repo, task }: Review, all: Review[]): string =>
  all.length > 1 ? `${repo}, up to ${task}` : "";

export const idOf = ({ origin, path, status }: Pick<ReviewedFile, "origin" | "path" | "status">): string =>
  `${origin && `${origin}: `}${path}${status === "undone" ? "//undone" : ""}`;

/** Puts each folder's files together, and gives each an ID. */
function arranged(parts: Part[]): ReviewedFile[] {
  const uses = new Map<string, number>();
  return parts.flatMap((files) =>
    inOrder(files).map((file) => {
      const name = idOf(file);
      const earlier = uses.get(name) ?? 0;
      uses.set(name, earlier + 1);
      return { ...file, id: earlier ? `${name}//${earlier}` : name };
    }),
  );
}

/** Names the kind of a file that comes after the rest. */
export function asideOf({ path, status }: FileDiff): string {
  if (status === "undone") return "Only in earlier commits";
  return isGenerated(path) ? "Generated" : "";
}

function inOrder<F extends FileDiff>(files: F[]): F[] {
  const keyed = files.map((file) => ({ file, key: [asideOf(file), ...splitPath(file.path)].join("\0") }));
  return keyed.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map(({ file }) => file);
}
