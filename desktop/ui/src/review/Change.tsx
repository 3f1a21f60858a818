import { Columns2, FileCheck, FilterX, ListTree, WrapText } from "lucide-react";
import { useCallback, useEffect, useEffectEvent, useMemo, useRef, useState, type ReactNode } from "react";
import { between } from "../diff/between";
import { Tally } from "../diff/FileName";
import type { FileDiff } from "../diff/files";
import { count } from "../format";
import { Dialog } from "../parts/Dialog";
import { Select, type Option } from "../parts/Form";
import { useKeys, usePhone, useViewport, useWide } from "../parts/hooks";
import { useKept } from "../parts/kept";
import { Empty, Loaded } from "../parts/Page";
import { Tool } from "../parts/Tool";
import { useTyped } from "../parts/typed";
import { setParams, useOption, usePlace } from "../router";
import { Diffs, type DiffsHandle } from "./Diffs";
import { FileList } from "./FileList";
import { useViewed, type Viewed } from "./notes";
import { useRemarking } from "./remarking";
import { SaveDiff } from "./SaveDiff";
import { countFiles, useChange, type ReviewedFile, type Version } from "./versions";

/** A version that the one under review can be compared with. */
export interface Baseline {
  id: string;
  label: string;
  version: Version;
  /** Whether it is the last that the person reviewed. */
  reviewed?: boolean;
}

const optionOf = ({ id, label, reviewed }: Baseline): Option => [id, reviewed ? "Since your last review" : label];

interface Props {
  /** Names what the marks and the comments are kept for. */
  subject: string;
  version?: Version;
  baselines: Baseline[];
  mayComment: boolean;
  /** Goes above the files, and scrolls with them. */
  children: ReactNode;
}

const noFiles: ReviewedFile[] = [];

function differences(earlier: ReviewedFile[], later: ReviewedFile[]): ReviewedFile[] {
  const before = new Map(earlier.filter(({ status }) => status !== "undone").map((file) => [file.id, file]));
  const kept = new Set(later.filter(({ status }) => status !== "undone").map(({ id }) => id));
  const dropped = earlier.filter(({ id, status }) => !kept.has(id) && status !== "undone");
  const known = new Set(earlier.map(({ text }) => text));
  // What only the history has is no change to the base, and is either known or new.
  const compare = (file: ReviewedFile): ReviewedFile | undefined =>
    file.status !== "undone" ? between(before.get(file.id), file) : known.has(file.text) ? undefined : file;
  return [
    ...later.map(compare),
    ...dropped.map((file) => between<ReviewedFile>({ ...file, load: undefined }, undefined)),
  ].filter((file) => file !== undefined);
}

/** Returns the files to show: all of a version, or how it differs from `against`, with any that were fetched singly. */
function useFiles(version?: Version, against?: Version) {
  const [change, earlier] = [useChange(version), useChange(against)];
  const [fetched, setFetched] = useState<ReadonlyMap<string, FileDiff>>(new Map());
  const compared = against !== undefined;
  const data = useMemo(() => {
    const files = compared ? earlier.data && change.data && differences(earlier.data, change.data) : change.data;
    return files?.map((file) =>
      file.load && fetched.has(file.text)
        ? { ...file, ...fetched.get(file.text), text: file.text, load: undefined }
        : file,
    );
  }, [change.data, earlier.data, compared, fetched]);
  const onLoaded = (file: ReviewedFile, whole: FileDiff): void =>
    setFetched((all) => new Map(all).set(file.text, whole));
  return { data: version ? data : noFiles, error: change.error ?? earlier.error, onLoaded };
}

/** A change, with its list of files beside it. */
export function Change({ subject, version, baselines, mayComment, children }: Props): ReactNode {
  const { query } = usePlace();
  const against = baselines.find(({ id }) => id === query.get("against"));
  const change = useFiles(version, against?.version);
  const [filter, setFilter] = useTyped("filter");
  const all = change.data ?? noFiles;
  const files = useMemo(
    () =>
      filter
        ? all.filter(({ path, text }) => path.toLowerCase().includes(filter.toLowerCase()) || text.includes(filter))
        : all,
    [all, filter],
  );

  const lastReviewed = useChange(baselines.find(({ reviewed }) => reviewed)?.version).data;
  const seen = useMemo(() => lastReviewed && new Set(lastReviewed.map(({ text }) => text)), [lastReviewed]);
  const isFresh = useCallback((file: ReviewedFile) => seen !== undefined && !seen.has(file.text), [seen]);

  const [phone, wide] = [usePhone(), useWide()];
  const [usualView, setUsualView] = useKept<"unified" | "split">("diff view", "unified");
  const [chosenView] = useOption("view", ["unified", "split"], usualView);
  const view = phone ? "unified" : chosenView;
  const [wrapping, setWraps] = useKept("wrap diffs", true);
  const wraps = wrapping || view === "split";
  function toggleView(): void {
    const next = view === "split" ? "unified" : "split";
    setUsualView(next);
    setParams({ view: next });
  }

  const viewed = useViewed(subject);
  const remarking = useRemarking(subject);
  const [scroller, setScroller] = useState<HTMLElement | null>(null);
  const overview = useRef<HTMLDivElement>(null);
  const top = useViewport(overview).height;
  const diffs = useRef<DiffsHandle>(null);
  const search = useRef<HTMLInputElement>(null);
  const [listing, setListing] = useState(false);

  // The last files cannot be scrolled to the top, so one that was chosen stays current until the person scrolls.
  const [reached, setReached] = useState<string>();
  const [chosen, setChosen] = useState<string>();
  const current = chosen ?? reached;
  const at = files.findIndex(({ id }) => id === current);
  function choose(file?: ReviewedFile): void {
    if (!file) return;
    setChosen(file.id);
    setListing(false);
    setParams({ file: file.id });
    diffs.current?.show(file);
  }
  const ready = files.length > 0 && top > 0;
  const goToLinked = useEffectEvent(() => choose(files.find(({ id }) => id === query.get("file"))));
  useEffect(() => void (ready && requestAnimationFrame(goToLinked)), [ready]);
  const begun = (): boolean => chosen !== undefined || (scroller?.scrollTop ?? 0) >= top;
  useKeys({
    j: () => choose(files[begun() ? at + 1 : 0]),
    k: () => choose(files[at - 1]),
    v: () => files[at] && diffs.current?.toggleViewed(files[at]),
    s: toggleView,
    w: () => setWraps(!wrapping),
    "/": () => (wide ? search.current?.focus() : setListing(true)),
  });

  // The list comes first, so that its dialog does not open a phone's keyboard.
  const list = (
    <>
      <FileList files={files} current={current} isViewed={viewed.has} isFresh={isFresh} onChoose={choose} />
      <input
        ref={search}
        type="search"
        aria-label="Filter files"
        aria-keyshortcuts="/"
        placeholder="Filter by name or text"
        value={filter}
        onChange={(e) => setFilter(e.target.value)}
      />
    </>
  );
  return (
    <div className="change">
      {wide && all.length > 0 && <aside aria-label="List of files">{list}</aside>}
      {listing && (
        <Dialog title="Files" onClose={() => setListing(false)}>
          {list}
        </Dialog>
      )}
      <section
        ref={setScroller}
        className="reading"
        aria-label="Review"
        tabIndex={0}
        onWheel={() => setChosen(undefined)}
        onTouchMove={() => setChosen(undefined)}
      >
        <div ref={overview}>{children}</div>
        {version && (
          <div className="change-bar">
            {!wide && <Tool icon={ListTree} label="List the files" onClick={() => setListing(true)} />}
            {change.data && (
              <Totals files={files} of={countFiles(all)} viewed={viewed} onOpen={() => choose(files[0])} />
            )}
            {filter && <Tool icon={FilterX} label="Clear the filter" pressed onClick={() => setFilter("")} />}
            <span className="grow" />
            {baselines.length > 0 && (
              <Select
                aria-label="Compare"
                options={[["", "All changes"], ...baselines.map(optionOf)]}
                value={against?.id ?? ""}
                onChange={(id) => setParams({ against: id })}
              />
            )}
            {!phone && <Tool icon={Columns2} label="Split view" pressed={view === "split"} onClick={toggleView} />}
            {view === "unified" && (
              <Tool icon={WrapText} label="Wrap lines" pressed={wraps} onClick={() => setWraps(!wraps)} />
            )}
            {(!phone || change.error) && <SaveDiff version={version} />}
          </div>
        )}
        <Loaded query={change}>
          {() =>
            files.length === 0 ? (
              <Empty
                icon={FileCheck}
                title={filter ? "No file matches" : against ? "The two are the same" : "No file has changed"}
              />
            ) : (
              <Diffs
                ref={diffs}
                {...{ scroller, top, files, view, wraps, current, viewed, isFresh }}
                remarking={mayComment ? remarking : undefined}
                onLoaded={change.onLoaded}
                onReach={setReached}
              />
            )
          }
        </Loaded>
      </section>
    </div>
  );
}

function Totals({
  files,
  of,
  viewed,
  onOpen,
}: {
  files: ReviewedFile[];
  of: number;
  viewed: Viewed;
  onOpen: () => void;
}): ReactNode {
  const counted = files.filter(({ status }) => status !== "undone");
  const sum = (side: "added" | "removed"): number => counted.reduce((total, file) => total + file[side], 0);
  const shown = countFiles(files);
  const done = shown - countFiles(files.filter((file) => !viewed.has(file)));
  return (
    <>
      <button className="link number" title="Go to the first file" onClick={onOpen}>
        {shown < of && `${shown} of `}
        {count(of, "file")}
      </button>
      <Tally added={sum("added")} removed={sum("removed")} />
      <span className="progress roomy">
        <span className="meter">
          <i className="good" style={{ width: `${(100 * done) / (shown || 1)}%` }} />
        </span>
        <span className="number muted">{done} viewed</span>
      </span>
    </>
  );
}
