// Two changes to the same base say enough of it to compare their results, without the files themselves.
import { compareTexts, hunkOf, indexOf, tally, type FileDiff, type Hunk } from "./files";

/** What a change does to its base, by the base's line numbers. Each line has its line feed, if the file does. */
interface Edits {
  removed: Set<number>;
  /** The lines that it puts before each. */
  inserted: Map<number, string[]>;
}

/** Returns a change's edits, and adds to `base` the lines that it shows. It returns nothing if those contradict it. */
function editsOf(file: FileDiff | undefined, base: Map<number, string>): Edits | undefined {
  if (file?.opaque) return undefined;
  const edits: Edits = { removed: new Set(), inserted: new Map() };
  const lines = file?.hunks.flatMap((hunk) => hunk.lines) ?? [];
  for (const [i, { kind, text: bare, old }] of lines.entries()) {
    const text = lines[i + 1]?.kind === "meta" ? bare : `${bare}\n`;
    if (kind === "added") {
      if (!edits.inserted.get(old)?.push(text)) edits.inserted.set(old, [text]);
    } else if (kind !== "meta") {
      if ((base.get(old) ?? text) !== text) return undefined;
      base.set(old, text);
      if (kind === "removed") edits.removed.add(old);
    } else if (old === 0) {
      return undefined; // it could not be read
    }
  }
  return edits;
}

/** Returns the runs of line numbers with no unknown line between them. */
function regionsOf(base: Map<number, string>, changes: Edits[]): number[][] {
  const places = new Set([...base.keys(), ...changes.flatMap(({ inserted }) => [...inserted.keys()])]);
  const regions: number[][] = [];
  for (const place of [...places].sort((a, b) => a - b)) {
    if (base.has(place - 1)) regions.at(-1)?.push(place);
    else regions.push([place]);
  }
  return regions;
}

/** Returns what a change makes of each region, and the number that its first line then has. */
function resultsOf(
  edits: Edits,
  regions: number[][],
  base: Map<number, string>,
): Array<{ start: number; text: string }> {
  let shift = 0;
  return regions.map((region) => {
    const start = (region[0] ?? 0) + shift;
    const lines = region.flatMap((at) => {
      const [inserted, kept] = [edits.inserted.get(at) ?? [], edits.removed.has(at) ? undefined : base.get(at)];
      shift += inserted.length - Number(edits.removed.has(at));
      return kept === undefined ? inserted : [...inserted, kept];
    });
    return { start, text: lines.join("") };
  });
}

/** Git shortens a hash by as much as it can at the time. */
function shareBase(earlier: FileDiff, later: FileDiff): boolean {
  const [one = "", other = ""] = [earlier, later].map(({ text }) => indexOf(text).base);
  return earlier.from === later.from && (one.startsWith(other) || other.startsWith(one));
}

function hunksBetween(earlier?: FileDiff, later?: FileDiff): Hunk[] | undefined {
  const base = new Map<number, string>();
  const [first, second] = [editsOf(earlier, base), editsOf(later, base)];
  if (!first || !second || (earlier && later && !shareBase(earlier, later))) return undefined;
  const regions = regionsOf(base, [first, second]);
  const results = resultsOf(second, regions, base);
  const hunks: Hunk[] = [];
  for (const [i, before] of resultsOf(first, regions, base).entries()) {
    const after = results[i] ?? before;
    const found = compareTexts(before.text, after.text);
    if (!found) return undefined;
    for (const hunk of found) {
      const [oldStart, newStart] = [hunk.oldStart + before.start - 1, hunk.newStart + after.start - 1];
      hunks.push(hunkOf({ ...hunk, oldStart, newStart }));
    }
  }
  return hunks;
}

/** Returns how a file differs from one version of a change to another, of which either may leave it alone. */
export function between<F extends FileDiff>(earlier: F | undefined, later: F | undefined): F | undefined {
  const file = later ?? earlier;
  if (!file || earlier?.text === later?.text) return undefined;
  if (!earlier) return file;
  const hunks = hunksBetween(earlier, later);
  const lost = earlier.remark && earlier.remark !== later?.remark && `In the other version: ${earlier.remark}`;
  const remark = (...said: Array<string | undefined>): string => [...said, lost].filter(Boolean).join(" ");
  if (!later) {
    return {
      ...file,
      hunks: hunks ?? [],
      ...tally(hunks ?? []),
      status: "modified",
      remark: remark("This version leaves it alone."),
      text: `without ${file.text}`, // or it would pass for what was viewed
    };
  }
  if (!hunks?.length)
    return { ...file, remark: remark(file.remark, "This is its whole change, which differs from the other.") };
  const status = file.status === "added" ? "modified" : file.status;
  return { ...file, hunks, ...tally(hunks), status, remark: remark(file.remark) };
}
