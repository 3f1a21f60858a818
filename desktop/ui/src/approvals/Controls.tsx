import { useEffectEvent, useLayoutEffect, useRef, useState, type ReactNode, type RefObject } from "react";
import type { Answer, Approval } from "../api/types";
import { Exact } from "../parts/Exact";
import { Form, TextBox } from "../parts/Form";
import { isPlainKey, useKeys } from "../parts/hooks";
import { useKept } from "../parts/kept";
import { toast } from "../parts/Toasts";
import { subjectOf, usePreface, useRemarks, written } from "../review/notes";
import { go, reviewLink, taskLink } from "../router";
import { useRevisable } from "./revisable";

interface Props {
  approval: Approval;
  card: RefObject<HTMLElement | null>;
  ready: boolean;
  chosen: boolean;
  listening: boolean;
  draft: string;
  onDraft: (text: string) => void;
  answer: (answer: Answer) => void;
  /** Covers the buttons while an answer is on its way, and once the approval has ended. The field stays, for whoever is still typing. */
  outcome: ReactNode;
}

/** Says whether a good part of an element is on the screen, and not scrolled or hidden behind anything. */
function inView(element: Element | null): boolean {
  if (!element) return false;
  const { left, width, top, bottom } = element.getBoundingClientRect();
  const [from, to] = [Math.max(top, 0), Math.min(bottom, innerHeight)];
  const middle = document.elementFromPoint(left + width / 2, (from + to) / 2);
  return to - from >= Math.min(bottom - top - 1, 120) && element.contains(middle);
}

export function Verdict({ approval, card, ready, chosen, draft: reason, onDraft, answer, outcome }: Props): ReactNode {
  const { run_id, task_id, request_id } = approval;
  const input = useRef<HTMLTextAreaElement>(null);
  const deny = (): void => answer({ option_id: "reject_once", reason });
  const once = (): void => answer({ option_id: "allow_once" });
  const forTask = approval.kind === "tool" && ((): void => answer({ option_id: "allow_session" }));
  const revisable = useRevisable(approval);
  // Once changes have been asked for, the field is for them, and Enter must not deny. That lasts as long as their draft.
  const [revising, setRevising] = useKept(`revising ${request_id}`, false);
  const [remarks] = useRemarks(subjectOf(run_id, task_id));
  const [, keepPreface] = usePreface(subjectOf(run_id, task_id));
  function joinComments(): void {
    keepPreface((earlier) => [earlier, reason].filter(Boolean).join("\n\n"));
    onDraft("");
    toast("You have comments that are not sent yet. Request changes here, and they go too.");
    go(reviewLink(run_id, task_id, { approval: request_id }));
  }
  function revise(): void {
    if (written(remarks).length > 0) return joinComments();
    if (reason.trim()) return answer({ option_id: "revise", text: reason });
    setRevising(true);
    input.current?.focus();
  }
  const ifSeen = (act: () => void) => (): void =>
    inView(card.current) ? act() : toast("The chosen request is out of view. Nothing was decided.");
  useKeys(
    chosen
      ? {
          a: ifSeen(once),
          t: forTask && ifSeen(forTask),
          d: ifSeen(deny),
          r: () => input.current?.focus(),
          o: () =>
            go(approval.changes ? reviewLink(run_id, task_id, { approval: request_id }) : taskLink(run_id, task_id)),
        }
      : {},
  );
  const key = (name: string): ReactNode => chosen && <kbd aria-hidden>{name}</kbd>;
  return (
    <Form className="verdict" onSubmit={revising ? revise : deny}>
      <TextBox
        brief
        ref={input}
        aria-label={revising ? "Changes to make" : "Reason for denying"}
        placeholder={revising ? "What should change?" : "Reason, if you deny"}
        maxLength={4096}
        value={reason}
        onChange={onDraft}
      />
      <div className="buttons">
        <button type="button" aria-disabled={!ready} aria-keyshortcuts="d" onClick={deny}>
          Deny{key("D")}
        </button>
        {revisable && (
          <button
            type="button"
            aria-disabled={!ready}
            title="Send the work back to the nearest agents"
            onClick={revise}
          >
            Request changes
          </button>
        )}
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
        {outcome}
      </div>
    </Form>
  );
}

/** Sends what is typed outside any field to this one, ahead of every shortcut. Escape stops that until the next click. */
function useTyping(input: RefObject<HTMLTextAreaElement | null>, listening: boolean, card: Props["card"]): void {
  const [escaped, setEscaped] = useState(false);
  if (escaped && !listening) setEscaped(false);
  const pressed = useEffectEvent((e: KeyboardEvent) => {
    if (listening && e.key === "Escape") setEscaped(true);
    if (!listening || escaped || e.key.length > 1 || e.key === " " || !isPlainKey(e) || !inView(card.current)) return;
    e.stopImmediatePropagation();
    input.current?.focus();
  });
  useLayoutEffect(() => {
    const clicked = (): void => setEscaped(false);
    addEventListener("keydown", pressed, { capture: true });
    addEventListener("pointerdown", clicked);
    return () => {
      removeEventListener("keydown", pressed, { capture: true });
      removeEventListener("pointerdown", clicked);
    };
  }, []);
}

export function Reply({ approval, card, ready, listening, draft, onDraft, answer, outcome }: Props): ReactNode {
  const input = useRef<HTMLTextAreaElement>(null);
  useTyping(input, listening, card);
  const say = (text: string): void => answer({ option_id: "allow_once", text });
  const decline = (): void => answer({ option_id: "reject_once", reason: draft.slice(0, 4096) });
  return (
    <>
      {approval.choices && (
        <div className="suggestions">
          {approval.choices.map((choice, i) => (
            <button
              key={i}
              aria-disabled={!ready}
              onClick={() => say([choice, draft.trim()].filter(Boolean).join("\n\n"))}
            >
              <Exact text={choice} />
            </button>
          ))}
        </div>
      )}
      <Form className="verdict" onSubmit={() => say(draft)}>
        <TextBox
          brief
          ref={input}
          required
          aria-label="Your answer"
          placeholder="Your answer"
          value={draft}
          onChange={onDraft}
        />
        <div className="buttons">
          <button type="button" aria-disabled={!ready} onClick={decline}>
            Decline
          </button>
          <button className="primary" aria-disabled={!ready}>
            Answer
          </button>
          {outcome}
        </div>
      </Form>
    </>
  );
}
