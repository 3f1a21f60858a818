import { useState } from "react";
import type { Approval } from "../api/types";
import { useSettled } from "../parts/hooks";

/** A card that has just appeared or moved takes no answer for this long: the tap was meant for another. */
const steadyAfter = 400;
/** It waits longer after someone else's answer, which the person did not expect. */
const steadyAfterSurprise = 2000;

/** An approval's place on a page. */
export interface Seat {
  approval: Approval;
  /** Whether it has ended without an answer from this page. */
  overtaken: boolean;
  steadyAfter: number;
  /** Says that this page has sent an answer, or that the answer did not count. */
  claim: (mine: boolean) => void;
  dismiss: () => void;
}

/**
 * Gives each pending approval a seat, in the order of their coming. One that ends without this page keeps its seat
 * until it is dismissed, or `keep` later ones have too, so that no other slides under a key or a finger.
 */
export function useSeats(pending: Approval[], keep: number): Seat[] {
  const [seated, setSeated] = useState(pending);
  const [mine, setMine] = useState<ReadonlySet<string>>(new Set());
  const [surprises, setSurprises] = useState<string[]>([]);

  const waiting = new Set(pending.map((a) => a.request_id));
  const known = new Set(seated.map((a) => a.request_id));
  const arrived = pending.filter((a) => !known.has(a.request_id));
  const surprised = new Set(surprises);
  const ended = [...known].filter((id) => !waiting.has(id) && !mine.has(id) && !surprised.has(id));
  if (arrived.length + ended.length > 0) {
    const held = [...surprises, ...ended].slice(-keep);
    const stays = ({ request_id: id }: Approval): boolean => waiting.has(id) || mine.has(id) || held.includes(id);
    setSeated([...seated.filter(stays), ...arrived]);
    setSurprises(held);
  }

  const latest = surprises.at(-1);
  const calm = useSettled(latest, steadyAfterSurprise) === latest;
  return seated
    .filter(({ request_id: id }) => waiting.has(id) || !mine.has(id))
    .map((approval) => {
      const id = approval.request_id;
      return {
        approval,
        overtaken: !waiting.has(id),
        steadyAfter: calm ? steadyAfter : steadyAfterSurprise,
        claim: (claimed) =>
          setMine((ids) => new Set(claimed ? [...ids, id] : [...ids].filter((other) => other !== id))),
        dismiss: () => setSeated((all) => all.filter((a) => a.request_id !== id)),
      };
    });
}
