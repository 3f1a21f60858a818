import { CircleAlert, type LucideIcon } from "lucide-react";
import { createContext, use, type Context, type ReactNode } from "react";
import { Refusal } from "../api/call";
import { capitalize } from "../format";

/** How many approvals wait. It goes in the title, to be seen from another tab. */
export const Waiting: Context<number> = createContext(0);

interface PageProps {
  title: string;
  /** Goes before the title, and `aside` after it. */
  parent?: { name: string; href: string };
  aside?: ReactNode;
  actions?: ReactNode;
  /** A page that fills the window does its own scrolling. */
  layout?: "narrow" | "wide" | "fill";
  children?: ReactNode;
}

export function Page({ title, parent, aside, actions, layout = "wide", children }: PageProps): ReactNode {
  const waiting = use(Waiting);
  return (
    <>
      <title>{`${waiting ? `(${waiting}) ` : ""}${title} · AXCrew`}</title>
      <header className="page-head">
        {parent && (
          <a className="crumb" href={parent.href}>
            {parent.name}
          </a>
        )}
        <h1>{title}</h1>
        {aside}
        <div className="actions">{actions}</div>
      </header>
      <div className={`page-body ${layout}`}>{children}</div>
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
          {capitalize(error.message)}
          {error instanceof Refusal && <span className="muted">{error.hint}</span>}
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
  return data === undefined ? <Failure error={error} /> : props.children(data);
}

export function More({ pages }: { pages: { hasNextPage: boolean; fetchNextPage(): unknown } }): ReactNode {
  return (
    pages.hasNextPage && (
      <button className="more" onClick={() => pages.fetchNextPage()}>
        Show more
      </button>
    )
  );
}
