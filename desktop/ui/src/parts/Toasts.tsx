import { useLayoutEffect, useRef, useSyncExternalStore, type ReactNode } from "react";
import { Failure } from "./Page";
import { watchers } from "./watchers";

let shown: string | Error | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;
const { watch, notify } = watchers();

function show(news?: string | Error): void {
  shown = news;
  notify();
}

/** Tells of something for a few seconds. */
export function toast(news: string | Error): void {
  show(news);
  clearTimeout(timer);
  timer = setTimeout(() => show(undefined), news instanceof Error ? 8000 : 2500);
}

export function Toasts(): ReactNode {
  const news = useSyncExternalStore(watch, () => shown);
  // What was last put in the browser's top layer is in front, even of a dialog.
  const output = useRef<HTMLOutputElement>(null);
  useLayoutEffect(() => {
    output.current?.togglePopover(false);
    output.current?.togglePopover(news !== undefined);
  }, [news]);
  return (
    <output ref={output} className="toast" popover="manual">
      {news instanceof Error ? <Failure error={news} /> : news && <p>{news}</p>}
    </output>
  );
}
