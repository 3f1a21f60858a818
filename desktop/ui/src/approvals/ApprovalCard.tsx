import { Hand, MessageCircleQuestion, SquareTerminal } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { dismiss } from "../api/live";
import { useAction, useMay } from "../api/queries";
import type { Answer, Approval } from "../api/types";
import { Exact } from "../parts/Exact";
import { Form } from "../parts/Form";
import { useKeys, useSettled } from "../parts/hooks";
import { When } from "../parts/Time";
import { taskLink } from "../router";
import { Asked, headline } from "./Asked";

/** A card that has just appeared or moved takes no answer for this long: the tap was meant for another. */
const steadyAfter = 400;

const icons = { gate: Hand, tool: SquareTerminal, question: MessageCircleQuestion };

interface Props {
  approval: Approval;
  position: number;
  /** Whether the keys act on this card. */
  chosen?: boolean;
  onFocus?: () => void;
}

export function ApprovalCard({ approval, position, chosen = false, onFocus }: Props): ReactNode {
  const { request_id, kind } = approval;
  const resolve = useAction("POST /api/permissions/{request_id}/resolve", "GET /api/permissions");
  const ready = useSettled(position, steadyAfter) === position && !resolve.isPending;
  const mayApprove = useMay("approve");
  const answer = (body: Answer): void => {
    if (ready) resolve.mutate({ request_id, body }, { onSuccess: () => dismiss(request_id) });
  };
  const Icon = icons[kind];
  const Controls = kind === "question" ? Reply : Verdict;
  return (
    <article
      id={request_id}
      className="approval"
      data-chosen={chosen}
      tabIndex={-1}
      aria-labelledby={`${request_id}-title`}
      onFocusCapture={onFocus}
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
            <a href={taskLink(approval.run_id, approval.task_id)}>
              {approval.workflow} / {approval.task_id}
            </a>
            <span>
              {approval.device_name ? (
                <>
                  on <Exact text={approval.device_name} />
                </>
              ) : (
                "before it starts"
              )}
            </span>
            <span>
              asked <When time={approval.requested_at} />
            </span>
            <span className="roomy">
              expires <When time={approval.expires_at} />
            </span>
          </p>
        </div>
      </header>
      <Asked ask={approval} />
      {mayApprove ? (
        <Controls approval={approval} ready={ready} chosen={chosen} answer={answer} />
      ) : (
        <p className="muted">Your role can see this, but not answer it.</p>
      )}
    </article>
  );
}

interface ControlsProps {
  approval: Approval;
  ready: boolean;
  chosen: boolean;
  answer: (answer: Answer) => void;
}

function Verdict({ approval, ready, chosen, answer }: ControlsProps): ReactNode {
  const [reason, setReason] = useState("");
  const input = useRef<HTMLInputElement>(null);
  const deny = (): void => answer({ option_id: "reject_once", reason });
  const once = (): void => answer({ option_id: "allow_once" });
  const forTask = approval.kind === "tool" && ((): void => answer({ option_id: "allow_session" }));
  useKeys(chosen ? { a: once, t: forTask, d: deny, r: () => input.current?.focus() } : {});
  const key = (name: string): ReactNode => chosen && <kbd aria-hidden>{name}</kbd>;
  return (
    <Form className="verdict" onSubmit={deny}>
      <input
        ref={input}
        aria-label="Reason for denying"
        placeholder="Reason, if you deny"
        maxLength={4096}
        value={reason}
        onChange={(e) => setReason(e.target.value)}
      />
      <button aria-disabled={!ready} aria-keyshortcuts="d">
        Deny{key("D")}
      </button>
      {forTask && (
        <button
          type="button"
          aria-disabled={!ready}
          aria-keyshortcuts="t"
          title="Also allow the same call for the rest of this attempt"
          onClick={forTask}
        >
          Allow for task{key("T")}
        </button>
      )}
      <button type="button" className="primary" aria-disabled={!ready} aria-keyshortcuts="a" onClick={once}>
        {forTask ? "Allow once" : "Allow"}
        {key("A")}
      </button>
    </Form>
  );
}

function Reply({ approval, ready, chosen, answer }: ControlsProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const say = (text: string): void => answer({ option_id: "allow_once", text });
  const decline = (): void => answer({ option_id: "reject_once" });
  useKeys(chosen ? { d: decline, r: () => input.current?.focus() } : {});
  return (
    <>
      {approval.choices && (
        <div className="suggestions">
          {approval.choices.map((choice, i) => (
            <button key={i} aria-disabled={!ready} onClick={() => say(choice)}>
              <Exact text={choice} />
            </button>
          ))}
        </div>
      )}
      <Form className="verdict" onSubmit={(field) => say(field("text"))}>
        <input ref={input} name="text" required aria-label="Your answer" placeholder="Your answer" autoComplete="off" />
        <button type="button" aria-disabled={!ready} onClick={decline}>
          Decline
        </button>
        <button className="primary" aria-disabled={!ready}>
          Answer
        </button>
      </Form>
    </>
  );
}
