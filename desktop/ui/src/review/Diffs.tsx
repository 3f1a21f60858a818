import { useVirtualizer, type VirtualItem } from "@tanstack/react-virtual";
import {
  useCallback,
  useEffect,
  useEffectEvent,
  useImperativeHandle,
  useMemo,
  useState,
  type ReactNode,
  type Ref,
} from "react";
import { DiffBlock } from "../diff/DiffBlock";
import { isGenerated, type FileDiff, type Line } from "../diff/files";
import type { Block } from "../diff/rows";
import { FileHead, Foreword } from "./FileCard";
import { columnsOf, itemsOf } from "./items";
import { placeOf, type Viewed } from "./notes";
import type { Remarking } from "./remarking";
import type { ReviewedFile } from "./versions";

/** The bar above the files covers this many pixels of them. */
const barHeight = 48;

export interface DiffsHandle {
  show(file: ReviewedFile): void;
  toggleViewed(file: ReviewedFile): void;
}

interface Props {
  ref: Ref<DiffsHandle>;
  scroller: HTMLElement | null;
  /** How far down the scroller's content the bar is. */
  top: number;
  files: ReviewedFile[];
  view: "unified" | "split";
  wraps: boolean;
  current?: string;
  viewed: Viewed;
  isFresh: (file: ReviewedFile) => boolean;
  remarking?: Remarking;
  onLoaded: (file: ReviewedFile, whole: FileDiff) => void;
  /** Is told which file is at the top of the view. */
  onReach: (id?: string) => void;
}

/** Draws the part of a change that is in view. */
export function Diffs(props: Props): ReactNode {
  const { ref, scroller, top, files, view, wraps, current, viewed, isFresh, remarking, onLoaded, onReach } = props;
  // A file stays as it was opened or folded until its diff changes.
  const [opened, setOpened] = useState<ReadonlyMap<string, { text: string; open: boolean }>>(new Map());
  const { has: isViewed } = viewed;
  const isOpen = useCallback(
    (file: ReviewedFile) => {
      const chosen = opened.get(file.id);
      return chosen?.text === file.text ? chosen.open : !(isViewed(file) || isGenerated(file.path));
    },
    [opened, isViewed],
  );
  const { items, heads } = useMemo(() => itemsOf(files, view, isOpen), [files, view, isOpen]);
  const margin = top + barHeight;
  // oxlint-disable-next-line react/incompatible-library -- only with the React Compiler, which is not used
  const list = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller,
    estimateSize: (i) => items[i]?.height ?? 0,
    getItemKey: useCallback((i: number) => items[i]?.key ?? i, [items]),
    scrollMargin: margin,
    scrollPaddingStart: barHeight,
    overscan: 2,
    useFlushSync: false,
  });
  const inView = list.getVirtualItems();
  const startOf = (index = 0): number => (list.measurementsCache[index]?.start ?? margin) - margin;

  const edge = (list.scrollOffset ?? 0) + barHeight + 16;
  const reached = files[items[inView.find(({ end }) => end > edge)?.index ?? -1]?.file ?? -1]?.id;
  const tellReached = useEffectEvent(onReach);
  useEffect(() => tellReached(reached), [reached]);

  const scrollTo = (file: ReviewedFile): void =>
    list.scrollToIndex(heads[files.indexOf(file)] ?? 0, { align: "start" });
  function setOpen(file: ReviewedFile, open: boolean): void {
    // Its head is held at the top, and is about to go back to its own place.
    if (!open && startOf(heads[files.indexOf(file)]) + top < (list.scrollOffset ?? 0)) scrollTo(file);
    setOpened(new Map(opened).set(file.id, { text: file.text, open }));
  }
  function setViewed(file: ReviewedFile, on: boolean): void {
    viewed.set(file, on);
    setOpen(file, !on);
  }
  useImperativeHandle(ref, () => ({ show: scrollTo, toggleViewed: (file) => setViewed(file, !isViewed(file)) }));

  function card(index: number, parts: VirtualItem[]): ReactNode {
    const file = files[index];
    if (!file) return null;
    const [head = 0, next = 0] = heads.slice(index, index + 2);
    const body = parts.filter((part) => part.index > head && part.index < next - 1);
    const open = next - head > 2;
    function comment(): void {
      if (!file) return;
      setOpen(file, true);
      scrollTo(file);
      remarking?.begin(file);
    }
    return (
      <section
        key={file.id}
        className="file-card"
        aria-label={file.path}
        data-current={file.id === current}
        style={{ top: startOf(head), height: startOf(next - 1) - startOf(head) }}
      >
        <FileHead
          file={file}
          open={open}
          viewed={isViewed(file)}
          fresh={isFresh(file)}
          onOpen={(to) => setOpen(file, to)}
          onViewed={(to) => setViewed(file, to)}
          onComment={remarking && comment}
        />
        {open && (
          <div className="lines" data-wraps={wraps} tabIndex={wraps ? undefined : 0}>
            <div
              style={{
                minWidth: wraps ? undefined : `calc(${columnsOf(file)}ch + 140px)`,
                paddingTop: startOf(body[0]?.index ?? head + 1) - startOf(head + 1),
              }}
            >
              {body.map(({ key, index: at }) => {
                const part = items[at]?.part;
                return (
                  <div key={key} ref={list.measureElement} data-index={at}>
                    {typeof part === "object" ? (
                      <Commentable file={file} block={part} remarking={remarking} />
                    ) : (
                      <>
                        <Foreword file={file} onLoaded={(whole) => onLoaded(file, whole)} />
                        {remarking?.at(placeOf(file))}
                      </>
                    )}
                  </div>
                );
              })}
            </div>
          </div>
        )}
      </section>
    );
  }

  const shown = new Set(inView.map(({ index }) => items[index]?.file ?? 0));
  return (
    <div className="diffs" style={{ height: list.getTotalSize() }}>
      {[...shown].map((index) => card(index, inView))}
    </div>
  );
}

/** Gives a block the same functions for as long as the comments stay the same, so that scrolling does not draw it again. */
function Commentable({
  file,
  block,
  remarking,
}: {
  file: ReviewedFile;
  block: Block;
  remarking?: Remarking;
}): ReactNode {
  const handlers = useMemo(
    () =>
      remarking && {
        onComment: (line: Line) => remarking.begin(file, line),
        under: (line: Line) => remarking.at(placeOf(file, line)),
      },
    [file, remarking],
  );
  return <DiffBlock path={file.path} block={block} {...handlers} />;
}
