import { Hand, LoaderCircle, MessageCircleQuestion, SquareTerminal, X } from "lucide-react";
import { useLayoutEffect, useRef, useState, type ReactNode } from "react";
import { useEffort } from "../api/actions";
import { call } from "../api/call";
import { dismiss } from "../api/live";
import { refresh, useMay, useRoute } from "../api/queries";
import type { Answer } from "../api/types";
import { Exact } from "../parts/Exact";
import { useSettled } from "../parts/hooks";
import { useKept } from "../parts/kept";
import { When } from "../parts/Time";
import { toast } from "../parts/Toasts";
import { taskLink } from "../router";
import { Asked, headline } from "./Asked";
import { Reply, Verdict } from "./Controls";
import { outcome } from "./outcome";
import type { Seat } from "./seats";

const icons = { gate: Hand, tool: SquareTerminal, question: MessageCircleQuestion };

interface Props {
  seat: Seat;
  /** Whether the keys act on this card. */
  chosen?: boolean;
  /** Whether typing goes to its field, if it is a question. */
  listening?: boolean;
  onChoose?: () => void;
}

export function ApprovalCard({ seat, chosen = false, listening = chosen, onChoose }: Props): ReactNode {
  const { approval, overtaken } = seat;
  const { request_id, kind } = approval;
  const card = useRef<HTMLElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => setTop(card.current?.offsetTop ?? 0), [seat]); // each change to the page brings a new seat
  const steady = useSettled(top, seat.steadyAfter) === top;
  const [draft, setDraft] = useKept(`answer ${request_id}`, "");
  const resolve = useEffort(async (body: Answer) => {
    seat.claim(true);
    try {
      await call("POST /api/permissions/{request_id}/resolve", { request_id, body });
      dismiss(request_id);
      setDraft(undefined);
    } catch (error) {
      seat.claim(false);
      throw error;
    } finally {
      void refresh("GET /api/permissions");
    }
  });
  const mayApprove = useMay("approve");

  function answer(body: Answer): void {
    if (resolve.busy) return;
    if (overtaken) return toast("That request was already settled. Nothing else was decided.");
    if (!steady) return toast("This request has only just appeared there. Nothing was decided.");
    resolve.start(body);
  }

  const Icon = icons[kind];
  const Controls = kind === "question" ? Reply : Verdict;
  return (
    <article
      ref={card}
      id={request_id}
      className="approval"
      data-chosen={chosen}
      data-overtaken={overtaken}
      tabIndex={-1}
      aria-labelledby={`${request_id}-title`}
      onFocusCapture={onChoose}
      onPointerDownCapture={onChoose}
    >
      <header>
        <span className="kind">
          <Icon />
        </span>
        <div className="grow">
          <h2 id={`${request_id}-title`}>
            <Exact text={headline(approval)} />
          </h2>
          <p className="facts">
            <a className="clip" href={taskLink(approval.run_id, approval.task_id)}>
              {approval.run_title ?? approval.workflow} / {approval.task_id}
            </a>
            {approval.device_name ? (
              <span>
                on <Exact text={approval.device_name} />
              </span>
            ) : (
              approval.detail && <span>before it starts</span>
            )}
            <span>
              asked <When time={approval.requested_at} />
            </span>
            <span className="roomy expiry">
              expires <When time={approval.expires_at} ahead />
            </span>
          </p>
        </div>
        {overtaken && (
          <button className="quiet dismiss" aria-label="Dismiss" onClick={seat.dismiss}>
            <X />
          </button>
        )}
      </header>
      <Asked ask={approval} />
      {mayApprove ? (
        <Controls
          approval={approval}
          card={card}
          ready={steady && !overtaken && !resolve.busy}
          chosen={chosen}
          listening={listening}
          draft={draft}
          onDraft={setDraft}
          answer={answer}
          outcome={overtaken ? <Outcome id={request_id} /> : resolve.busy && <Sending />}
        />
      ) : (
        <p className="muted">
          {overtaken ? <Outcome id={request_id} /> : "Your role can see this, but not answer it."}
        </p>
      )}
    </article>
  );
}

function Sending(): ReactNode {
  return (
    <output className="outcome beside">
      <LoaderCircle />
      Sending…
    </output>
  );
}

function Outcome({ id }: { id: string }): ReactNode {
  const { data } = useRoute("GET /api/permissions/{request_id}", { request_id: id });
  return (
    <output className="outcome clip">
      <Exact text={data && data.status !== "pending" ? outcome(data) : "No longer waiting"} />
    </output>
  );
}
