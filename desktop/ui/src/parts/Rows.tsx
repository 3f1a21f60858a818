import { useImperativeHandle, useLayoutEffect, useRef, type ReactNode, type Ref } from "react";
import { useViewport } from "./hooks";

/** Browsers cannot make an element much taller. Past it, a pixel of scrolling moves the rows further. */
const maxHeight = 16_000_000;
const overscan = 16;

export interface RowsHandle {
  reveal(index: number): void;
}

interface Props {
  ref?: Ref<RowsHandle>;
  label: string;
  className: string;
  count: number;
  rowHeight: number;
  row: (index: number) => ReactNode;
  /** Keeps the last row in view. */
  following?: boolean;
  /** Is told when a person scrolls up from the end, or down to it. */
  onFollow?: (following: boolean) => void;
}

/** A list of rows of one height, of which only those in view exist. */
export function Rows({ ref, label, className, count, rowHeight, row, following, onFollow }: Props): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const lastTop = useRef(0);
  const view = useViewport(scroller);
  const height = Math.min(count * rowHeight, maxHeight);
  const scale = height < maxHeight ? 1 : (count * rowHeight - view.height) / (height - view.height);
  const top = following ? Math.max(height - view.height, 0) : view.top;
  const first = Math.max(Math.floor((top * scale) / rowHeight) - overscan, 0);
  const end = Math.min(first + Math.ceil(view.height / rowHeight) + 2 * overscan, count);

  useImperativeHandle(ref, () => ({
    reveal: (index) => scroller.current?.scrollTo({ top: (index * rowHeight - view.height / 2) / scale }),
  }));
  useLayoutEffect(() => {
    if (!following || !scroller.current) return;
    scroller.current.scrollTo({ top: height });
    lastTop.current = scroller.current.scrollTop;
  }, [following, height, view.height]);

  function scrolled({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    const atEnd = scrollHeight - scrollTop - clientHeight < rowHeight / 2;
    if (atEnd ? scrollTop > lastTop.current : scrollTop < lastTop.current) onFollow?.(atEnd);
    lastTop.current = scrollTop;
  }

  return (
    <section
      ref={scroller}
      className={`rows ${className}`}
      aria-label={label}
      tabIndex={0}
      onScroll={(e) => scrolled(e.currentTarget)}
    >
      <div style={{ height }}>
        <div style={{ transform: `translateY(${first * rowHeight - top * (scale - 1)}px)` }}>
          {Array.from({ length: Math.max(end - first, 0) }, (_, i) => (
            <div key={first + i} style={{ height: rowHeight }}>
              {row(first + i)}
            </div>
          ))}
        </div>
      </div>
    </section>
  );
}
