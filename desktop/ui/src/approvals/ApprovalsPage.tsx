import type { ReactNode } from "react";
import { usePending } from "../api/queries";
import type { Approval } from "../api/types";
import { Loaded, Page } from "../parts/Page";
import { History } from "./History";
import { Queue } from "./Queue";

/** `first` is the approval that a notification's link names. */
export function ApprovalsPage({ first }: { first: string | null }): ReactNode {
  const pending = usePending();
  const waiting = pending.data?.items.length ?? 0;
  const linked = (a: Approval): number => Number(a.request_id === first);
  return (
    <Page
      title="Approvals"
      layout="narrow"
      aside={waiting > 0 && <span className="muted">{waiting} waiting</span>}
      actions={
        waiting > 0 && (
          <span className="keys">
            <kbd>J</kbd>
            <kbd>K</kbd> to choose
          </span>
        )
      }
    >
      {first && pending.data && !pending.data.items.some(linked) && (
        <p className="muted">The approval in your link is no longer waiting.{waiting > 0 && " These are others."}</p>
      )}
      <Loaded query={pending}>
        {({ items }) => <Queue key={first} approvals={items.toSorted((a, b) => linked(b) - linked(a))} first={first} />}
      </Loaded>
      <History />
    </Page>
  );
}
