import { useImperativeHandle, useLayoutEffect, useRef, type ReactNode, type Ref } from "react";
import { useViewport } from "./hooks";

/** Browsers cannot make an element much taller. Past it, a pixel of scrolling moves the rows further. */
const maxHeight = 16_000_000;
const overscan = 16;

export interface RowsHandle {
  /** Scrolls to a row, and then sideways to what `selector` finds, if it is given. */
  reveal(index: number, selector?: string): void;
  /** Scrolls to a row only if it is out of view. */
  keepInView(index: number): void;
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
  const sought = useRef<string>(undefined);
  const view = useViewport(scroller);
  const height = Math.min(count * rowHeight, maxHeight);
  const scale = height < maxHeight ? 1 : (count * rowHeight - view.height) / (height - view.height);
  const top = following ? Math.max(height - view.height, 0) : view.top;
  const first = Math.max(Math.floor((top * scale) / rowHeight) - overscan, 0);
  const end = Math.min(first + Math.ceil(view.height / rowHeight) + 2 * overscan, count);

  const centre = (index: number): void =>
    scroller.current?.scrollTo({ top: (index * rowHeight - scroller.current.clientHeight / 2) / scale });
  useImperativeHandle(ref, () => ({
    reveal(index, selector) {
      centre(index);
      sought.current = selector;
      seek();
    },
    keepInView(index) {
      const { scrollTop = 0, clientHeight = 0 } = scroller.current ?? {};
      const below = index * rowHeight - scrollTop * scale;
      if (index >= 0 && (below < 0 || below + rowHeight > clientHeight)) centre(index);
    },
  }));
  // The row may exist only once the scrolling has been drawn.
  function seek(): void {
    const element = scroller.current;
    const found = sought.current && element?.querySelector(sought.current)?.getBoundingClientRect();
    if (!element || !found) return;
    sought.current = undefined;
    const { left, right, width } = element.getBoundingClientRect();
    if (found.left < left || found.right > right) element.scrollBy({ left: found.left - left - width / 2 });
  }
  useLayoutEffect(seek);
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
