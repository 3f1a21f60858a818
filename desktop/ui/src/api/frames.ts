// Reads GET /api/frames, where a long log costs a fraction of what it does as a socket's messages.
import { address, open } from "./call";
import type { CrewEvent, Selection } from "./host";

const [lineFeed, brace] = [0x0a, 0x7b];
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Delivers the events of the whole frames that `bytes` starts with, and returns the rest. */
export function takeFrames(bytes: Uint8Array, onEvent: (e: CrewEvent) => void): Uint8Array {
  for (let end; (end = bytes.indexOf(lineFeed)) > 0;) {
    const line = decoder.decode(bytes.subarray(0, end));
    const size = bytes[0] === brace ? 0 : parseInt(line);
    const next = end + 1 + size;
    if (next > bytes.length) break;
    const e = JSON.parse(line.slice(line.indexOf("{"))) as CrewEvent;
    if (e.kind === "task.output" && size > 0) e.payload = { text: decoder.decode(bytes.subarray(end + 1, next)) };
    onEvent(e);
    bytes = bytes.subarray(next);
  }
  return bytes;
}

/** Delivers the selected events so far, as they arrive. It may stop short of the last. */
export async function readFrames(
  selection: Selection,
  signal: AbortSignal,
  onEvent: (e: CrewEvent) => void,
): Promise<void> {
  const response = await open("GET", address("/api/frames", selection), undefined, { signal, patience: 10_000 });
  const reader = response.ok ? response.body?.getReader() : undefined;
  let rest: Uint8Array = new Uint8Array();
  for (let chunk; (chunk = (await reader?.read())?.value) && !signal.aborted;) {
    const bytes = new Uint8Array(rest.length + chunk.length);
    bytes.set(rest);
    bytes.set(chunk, rest.length);
    rest = takeFrames(bytes, onEvent);
  }
}
