import { CircleAlert, LoaderCircle, type LucideIcon } from "lucide-react";
import { createContext, Fragment, use, useLayoutEffect, useRef, type Context, type ReactNode } from "react";
import { Refusal } from "../api/call";
import { capitalize, forBrowser } from "../format";

/** How many approvals wait. It goes in the title, to be seen from another tab. */
export const Waiting: Context<number> = createContext(0);

interface PageProps {
  title: string;
  /** Goes before the title, and `aside` after it. One that `leads` says more than the title does. */
  parent?: { name: string; href: string; leads?: boolean };
  aside?: ReactNode;
  actions?: ReactNode;
  /** A page that fills the window does its own scrolling. */
  layout?: "narrow" | "wide" | "fill";
  children?: ReactNode;
}

/** How far each place had been scrolled when it was left. */
const scrolled = new Map<string, number>();

export function Page({ title, parent, aside, actions, layout = "wide", children }: PageProps): ReactNode {
  const waiting = use(Waiting);
  const body = useRef<HTMLDivElement>(null);
  // A link can be followed before the last of the scrolling has been told of.
  const notePlace = (): unknown => scrolled.set(location.hash, body.current?.scrollTop ?? 0);
  useLayoutEffect(() => void body.current?.scrollTo({ top: scrolled.get(location.hash) }), []);
  return (
    <>
      <title>{`${waiting ? `(${waiting}) ` : ""}${title}${parent?.leads ? ` · ${parent.name}` : ""} · AXCrew`}</title>
      <header className="page-head">
        {parent && (
          <a className="crumb" href={parent.href} data-leads={parent.leads} title={parent.name}>
            <span className="clip">{parent.name}</span>
          </a>
        )}
        <h1 title={title}>{title}</h1>
        {aside}
        <div className="actions">{actions}</div>
      </header>
      <div ref={body} className={`page-body ${layout}`} onScroll={notePlace} onClickCapture={notePlace}>
        {children}
      </div>
    </>
  );
}

interface SectionProps {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Section({ title, about, actions, children }: SectionProps): ReactNode {
  return (
    <section className="section">
      <header>
        <div>
          <h2>{title}</h2>
          {about && <p className="muted">{about}</p>}
        </div>
        {actions}
      </header>
      {children}
    </section>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Failure({ error }: { error: Error | null }): ReactNode {
  return (
    error && (
      <div className="failure" role="alert">
        <CircleAlert />
        <p>
          {capitalize(forBrowser(error.message))}
          {error instanceof Refusal && <span className="muted">{forBrowser(error.hint)}</span>}
        </p>
      </div>
    )
  );
}

/** Shows what a query has read, and keeps showing it while the gateway is away. */
export function Loaded<T>(props: {
  query: { data?: T; error: Error | null };
  children: (data: T) => ReactNode;
}): ReactNode {
  const { data, error } = props.query;
  if (data !== undefined) return props.children(data);
  return error ? <Failure error={error} /> : <Loading />;
}

/** Appears only if the wait lasts. */
export function Loading(): ReactNode {
  return (
    <output className="loading">
      <LoaderCircle />
      Loading…
    </output>
  );
}

export function Pairs({ pairs }: { pairs: Array<[string, ReactNode]> }): ReactNode {
  return (
    <dl>
      {pairs.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd className="prose">{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

export function More({
  pages,
}: {
  pages: { hasNextPage: boolean; isFetchingNextPage?: boolean; fetchNextPage(): unknown };
}): ReactNode {
  return (
    pages.hasNextPage && (
      <button className="more" aria-busy={pages.isFetchingNextPage} onClick={() => pages.fetchNextPage()}>
        Show more
      </button>
    )
  );
}
