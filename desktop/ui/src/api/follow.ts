import { readFrames } from "./frames";
import { host, type CrewEvent, type Selection } from "./host";

const firstPause = 250;
const longestPause = 3000;

const connections = new Set<AbortController>();

/** Makes every subscription connect anew. A socket that died in a sleep or a tunnel does not say so. */
export function reconnectAll(): void {
  for (const connection of connections) connection.abort();
}

/** Delivers the selected events in order and each once, resuming from the cursor, until the result is called. */
export function follow(
  selection: Selection,
  onEvent: (e: CrewEvent) => void,
  onLink: (up: boolean) => void = () => {},
): () => void {
  let { after } = selection;
  let pause = firstPause;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let connection: AbortController;
  let stopped = false;

  const opened = (): void => {
    pause = firstPause;
    onLink(true);
  };
  const received = (e: CrewEvent): void => {
    after = String(e.seq);
    onEvent(e);
  };
  async function connect(): Promise<void> {
    connections.add((connection = new AbortController()));
    const { signal } = connection;
    // A run is followed from its start. The socket brings whatever this does not.
    if (after === undefined) await readFrames(selection, signal, received).catch(() => {});
    if (!signal.aborted) await host.stream({ ...selection, after }, signal, opened, received).catch(() => {});
    connections.delete(connection);
    if (stopped) return;
    onLink(false);
    timer = setTimeout(connect, pause);
    pause = Math.min(pause * 2, longestPause);
  }

  void connect();
  return () => {
    stopped = true;
    clearTimeout(timer);
    connection.abort();
  };
}
