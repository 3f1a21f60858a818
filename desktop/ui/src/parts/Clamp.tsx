import { useRef, useState, type ReactNode } from "react";
import { useViewport } from "./hooks";

/** Shows the start of something tall, until the rest is asked for. */
export function Clamp({ height, children }: { height: number; children: ReactNode }): ReactNode {
  const content = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  const tall = useViewport(content).height > height * 1.25;
  return (
    <div className="clamp">
      <div data-cut={tall && !open} style={{ maxHeight: tall && !open ? height : undefined }}>
        <div ref={content}>{children}</div>
      </div>
      {tall && (
        <button className="link" onClick={() => setOpen(!open)}>
          {open ? "Show less" : "Show all"}
        </button>
      )}
    </div>
  );
}
