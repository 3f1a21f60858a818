import { useEffect, useLayoutEffect, useRef, useState, type ReactNode } from "react";
import { Failure } from "./Page";

const toasts = new EventTarget();

/** Tells of something for a few seconds. */
export function toast(news: string | Error): void {
  toasts.dispatchEvent(new CustomEvent("toast", { detail: news }));
}

export function Toasts(): ReactNode {
  const [news, setNews] = useState<string | Error>();
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout>;
    function show(e: Event): void {
      const { detail } = e as CustomEvent<string | Error>;
      setNews(detail);
      clearTimeout(timer);
      timer = setTimeout(() => setNews(undefined), detail instanceof Error ? 8000 : 2500);
    }
    toasts.addEventListener("toast", show);
    return () => toasts.removeEventListener("toast", show);
  }, []);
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
