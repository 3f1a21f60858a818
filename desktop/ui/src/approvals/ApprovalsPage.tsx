import { CheckCheck } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useDevices, useMay, usePending } from "../api/queries";
import type { Approval } from "../api/types";
import { useKeys } from "../parts/hooks";
import { Empty, Loaded, More, Page } from "../parts/Page";
import { link } from "../router";
import { ApprovalCard } from "./ApprovalCard";
import { History } from "./History";

const pageSize = 25;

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
        waiting > 1 && (
          <span className="keys">
            <kbd>J</kbd>
            <kbd>K</kbd> to move
          </span>
        )
      }
    >
      {first && waiting > 0 && !pending.data?.items.some(linked) && (
        <p className="muted">The approval in your link is no longer waiting. These are others.</p>
      )}
      <Loaded query={pending}>
        {({ items }) =>
          items.length > 0 ? <Queue approvals={items.toSorted((a, b) => linked(b) - linked(a))} /> : <NothingWaits />
        }
      </Loaded>
      <History />
    </Page>
  );
}

function Queue({ approvals }: { approvals: Approval[] }): ReactNode {
  const [chosen, choose] = useState<string>();
  const [shown, setShown] = useState(pageSize);
  const at = Math.max(
    approvals.findIndex((a) => a.request_id === chosen),
    0,
  );
  const move = (by: number) => () => document.getElementById(approvals[at + by]?.request_id ?? "")?.focus();
  useKeys({ j: move(1), k: move(-1) });
  return (
    <div className="queue">
      {approvals.slice(0, shown).map((a, i) => (
        <ApprovalCard
          key={a.request_id}
          approval={a}
          position={i}
          chosen={i === at}
          onFocus={() => choose(a.request_id)}
        />
      ))}
      <More pages={{ hasNextPage: approvals.length > shown, fetchNextPage: () => setShown(shown + pageSize) }} />
    </div>
  );
}

function NothingWaits(): ReactNode {
  const noDevices = useDevices().data?.items.length === 0;
  const mayPair = useMay("administer");
  const maySubmit = useMay("submit");
  return (
    <Empty icon={CheckCheck} title="Nothing is waiting for you">
      <p>When a task needs permission, or an agent has a question, it appears here.</p>
      {noDevices && mayPair ? (
        <a className="button" href={link("devices")}>
          Pair your first device
        </a>
      ) : (
        maySubmit && (
          <a className="button" href={link("runs", "new")}>
            Start a run
          </a>
        )
      )}
    </Empty>
  );
}
