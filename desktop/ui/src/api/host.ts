// What differs between a browser and the desktop app. There, Go holds the token and the socket.
import { address, proof, send, type Request } from "./call";
import type { Payloads, WireRawMessage } from "./types";

export type CrewEvent = {
  [K in keyof Payloads]: Omit<WireRawMessage, "kind" | "payload"> & { kind: K; payload: Payloads[K] };
}[keyof Payloads];

export type Selection = Request<"GET /api/ws">;

interface Host {
  /** Delivers events over one connection, and settles when that is lost or the signal ends it. */
  stream(selection: Selection, signal: AbortSignal, onOpen: () => void, onEvent: (e: CrewEvent) => void): Promise<void>;
  /** Saves what a route answers as a file. */
  download(pattern: string, params: Record<string, string | number | undefined>, name: string): Promise<void>;
  copy(text: string): Promise<unknown>;
  /** Opens an address outside the dashboard, where a link alone does not. */
  open?: (url: string) => void;
}

const browser: Host = {
  stream: (selection, signal, onOpen, onEvent) =>
    new Promise((settle) => {
      const path = address("/api/ws", { ...selection, proof: proof.get() });
      const socket = new WebSocket(location.origin.replace(/^http/, "ws") + path);
      socket.addEventListener("open", onOpen, { signal });
      socket.addEventListener("message", (frame) => onEvent(JSON.parse(frame.data as string) as CrewEvent), { signal });
      socket.addEventListener("close", () => settle());
      signal.addEventListener("abort", () => {
        socket.close();
        settle(); // a dead link would never answer the close
      });
    }),
  async download(pattern, params, name) {
    const href = address(pattern, { ...params, proof: proof.get() });
    Object.assign(document.createElement("a"), { href, download: name }).click();
  },
  copy: (text) => navigator.clipboard.writeText(text),
};

declare const runtime: { ClipboardSetText(text: string): Promise<boolean>; BrowserOpenURL(url: string): void };

const desktop: Host = {
  async stream(selection, signal, onOpen, onEvent) {
    const path = await send<string>("POST", address("/desktop/streams", selection));
    try {
      onOpen();
      for (;;) (await send<CrewEvent[]>("GET", path, undefined, { signal })).forEach(onEvent);
    } finally {
      await send("DELETE", path);
    }
  },
  download: (pattern, params, name) => send("POST", "/desktop/downloads", { path: address(pattern, params), name }),
  copy: (text) => runtime.ClipboardSetText(text),
  open: (url) => runtime.BrowserOpenURL(url),
};

export const onDesktop: boolean = location.protocol === "wails:" || location.hostname === "wails.localhost";
export const host: Host = onDesktop ? desktop : browser;
