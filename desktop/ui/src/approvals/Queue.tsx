import { CheckCheck } from "lucide-react";
import { useState, type KeyboardEvent, type ReactNode } from "react";
import { useDevices, useMay } from "../api/queries";
import type { Approval } from "../api/types";
import { useKeys } from "../parts/hooks";
import { Empty, More } from "../parts/Page";
import { link } from "../router";
import { ApprovalCard } from "./ApprovalCard";
import { useSeats } from "./seats";

const pageSize = 25;

/** The card that the keys act on, and where it was: J and K go on from there once it has gone. */
interface Choice {
  id: string | null;
  at: number;
}

/** No card is chosen but by the person, or by the link that they followed. */
export function Queue({ approvals, first }: { approvals: Approval[]; first: string | null }): ReactNode {
  const [shown, setShown] = useState(pageSize);
  const [choice, choose] = useState<Choice>({ id: first, at: 0 });
  const seats = useSeats(approvals.slice(0, shown), pageSize);
  const at = seats.findIndex(({ approval }) => approval.request_id === choice.id);

  const move = (by: 1 | -1) => (): void => {
    const from = at < 0 ? Math.min(choice.at, seats.length - 1) - Math.max(by, 0) : at;
    const ahead = by > 0 ? seats.slice(from + 1) : seats.slice(0, Math.max(from, 0)).toReversed();
    const card = document.getElementById(ahead.find(({ overtaken }) => !overtaken)?.approval.request_id ?? "");
    card?.focus({ preventScroll: true });
    card?.scrollIntoView({ block: "nearest" });
    if (by > 0 && ahead.length <= 2) setShown(Math.min(shown + pageSize, approvals.length + pageSize));
  };
  useKeys({ j: move(1), k: move(-1) });

  // A letter that is no shortcut means that the person is typing words, and the next may be an A.
  function pressed(e: KeyboardEvent): void {
    if (!(e.target instanceof HTMLTextAreaElement) && /^[^jkatdro]$/iu.test(e.key) && !e.ctrlKey && !e.metaKey)
      choose({ id: null, at: Math.max(at, 0) });
  }

  if (seats.length === 0) return <NothingWaits />;
  return (
    <div className="queue" role="presentation" onKeyDown={pressed}>
      {seats.map((seat, i) => (
        <ApprovalCard
          key={seat.approval.request_id}
          seat={seat}
          chosen={i === at}
          listening={i === (at < 0 ? Math.min(choice.at, seats.length - 1) : at)}
          onChoose={() => choose({ id: seat.approval.request_id, at: i })}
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
