import type { MouseEvent, ReactNode } from "react";
import { host } from "../api/host";

/** A link that someone else wrote. Unless it `says` its whole address, its host follows it. Any but a web address stays text. */
export function OutsideLink({ to, says, children }: { to: string; says?: string; children: ReactNode }): ReactNode {
  const url = URL.canParse(to) ? new URL(to) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return <span title={to}>{children}</span>;
  // A name before an @ can pass for the host, and so can letters of another alphabet.
  const plain = !url.username && !url.password && [says, `${says}/`].includes(url.href);
  function open(e: MouseEvent<HTMLAnchorElement>): void {
    e.stopPropagation(); // a picture may be inside a link
    if (!host.open) return;
    e.preventDefault();
    host.open(e.currentTarget.href);
  }
  return (
    <a className="outside" href={url.href} title={url.href} target="_blank" rel="noreferrer" onClick={open}>
      <bdi>{children}</bdi>
      {!plain && <bdi className="host"> ({url.host})</bdi>}
    </a>
  );
}
