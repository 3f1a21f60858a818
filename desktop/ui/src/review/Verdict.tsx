import { MessageSquare, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useAction, useEffort } from "../api/actions";
import { call, keyed, newKey } from "../api/call";
import { useMay } from "../api/queries";
import type { Answer, Approval, Comment, Task } from "../api/types";
import { outcome } from "../approvals/outcome";
import { count } from "../format";
import { Confirm, Opener } from "../parts/Dialog";
import { Exact } from "../parts/Exact";
import { Field, Form, Select, Submit, TextBox } from "../parts/Form";
import { useKept } from "../parts/kept";
import { Badge } from "../parts/Status";
import { When } from "../parts/Time";
import { toast } from "../parts/Toasts";
import { Tool } from "../parts/Tool";
import { go, reviewLink } from "../router";
import { asComment, usePreface, useRemarks, without, written } from "./notes";
import { useChange, type Version } from "./versions";

interface GateProps {
  subject: string;
  approval: Approval;
  /** The gate's next question, if this one has been overtaken. */
  newer?: Approval;
  hasAgents: boolean;
}

/** Answers the one approval that the page shows. A later one has to be opened first. */
export function GateVerdict({ subject, approval, newer, hasAgents }: GateProps): ReactNode {
  const { request_id, run_id, task_id, status, title, resolved_at } = approval;
  const resolve = useAction("POST /api/permissions/{request_id}/resolve", "GET /api/permissions");
  const [remarks, keepRemarks] = useRemarks(subject);
  const unsent = written(remarks).length;
  const mayApprove = useMay("approve");
  const answer = (body: Answer, then: () => void): void => resolve.start({ request_id, body }, then);
  const busy = (option: Answer["option_id"]): boolean => resolve.input?.body?.option_id === option;
  const allow = (): void => answer({ option_id: "allow_once" }, () => keepRemarks(undefined));

  if (status !== "pending") {
    return (
      <footer className="verdict-bar">
        <output className="grow beside">
          <Badge state={status} />
          <span className="clip">
            <Exact text={outcome(approval)} />
            {resolved_at && (
              <>
                , <When time={resolved_at} />
              </>
            )}
          </span>
        </output>
        <Unsent count={unsent} />
        {newer && (
          <button className="primary" onClick={() => go(reviewLink(run_id, task_id, { approval: newer.request_id }))}>
            Open the new version
          </button>
        )}
      </footer>
    );
  }
  return (
    <footer className="verdict-bar">
      <strong className="grow question">
        <Exact text={title} />
      </strong>
      <Unsent count={unsent} />
      {mayApprove ? (
        <div className="actions">
          <Opener label="Deny" title="Deny this request?" busy={busy("reject_once")}>
            {(close) => (
              <Denial
                request={request_id}
                busy={busy("reject_once")}
                onDeny={(reason) => answer({ option_id: "reject_once", reason }, close)}
              />
            )}
          </Opener>
          {hasAgents && (
            <RequestChanges
              subject={subject}
              version={{ approval }}
              busy={busy("revise")}
              onSend={(text, comments, _, then) => answer({ option_id: "revise", text, comments }, then)}
            />
          )}
          {unsent > 0 ? (
            <Confirm
              verb="Allow"
              className="primary"
              question="Allow it as it is?"
              busy={busy("allow_once")}
              onConfirm={allow}
            >
              Your comments are not sent, and are discarded.
            </Confirm>
          ) : (
            <button className="primary" aria-busy={busy("allow_once")} onClick={allow}>
              Allow
            </button>
          )}
        </div>
      ) : (
        <p className="muted">Your role can see this, but not answer it.</p>
      )}
    </footer>
  );
}

function Denial({
  request,
  busy,
  onDeny,
}: {
  request: string;
  busy: boolean;
  onDeny: (reason: string) => void;
}): ReactNode {
  const [reason, setReason] = useKept(`answer ${request}`, "");
  return (
    <Form onSubmit={() => onDeny(reason)}>
      <Field label="Reason (optional)" hint="The task fails, and what follows it does not run.">
        <TextBox rows={3} maxLength={4096} value={reason} onChange={setReason} />
      </Field>
      <Submit label="Deny" busy={busy} danger />
    </Form>
  );
}

interface ReplyProps {
  subject: string;
  version?: Version;
  run: string;
  agents: Task[];
}

/** Sends the comments on a finished task's work to an agent, as a reply. */
export function ReplyVerdict({ subject, version, run, agents }: ReplyProps): ReactNode {
  const [picked, pick] = useState<string>();
  const task = (agents.find(({ name }) => name === picked) ?? agents.at(-1))?.name;
  const unsent = written(useRemarks(subject)[0]).length;
  const reply = useEffort(
    ({ key, ...body }: { text: string; comments: Comment[]; key: string }) =>
      call("POST /api/runs/{id}/reply", { id: run, body: { task, ...body } }, keyed(key)),
    { changes: "GET /api/runs/{id}" },
  );
  return (
    <footer className="verdict-bar">
      <p className="grow muted roomy">Choose a line’s number to comment on it.</p>
      <Unsent count={unsent} />
      <div className="actions">
        {agents.length > 1 && (
          <Select aria-label="Agent to tell" options={agents.map(({ name }) => name)} value={task} onChange={pick} />
        )}
        <RequestChanges
          subject={subject}
          version={version}
          to={task}
          className="primary"
          busy={reply.busy}
          onSend={(text, comments, key, then) => reply.start({ text, comments, key }, then)}
        />
      </div>
    </footer>
  );
}

function Unsent({ count: n }: { count: number }): ReactNode {
  return (
    n > 0 && (
      <span className="badge busy">
        <MessageSquare />
        {count(n, "comment")}
      </span>
    )
  );
}

interface RequestProps {
  subject: string;
  version?: Version;
  /** The agent that it is for, unless a gate chooses. */
  to?: string;
  className?: string;
  busy: boolean;
  /** `key` is the same for as long as the request is. */
  onSend: (text: string, comments: Comment[], key: string, then: () => void) => void;
}

function RequestChanges(props: RequestProps): ReactNode {
  return (
    <Opener label="Request changes" title="Request changes" className={props.className} busy={props.busy}>
      {(close) => <Request {...props} close={close} />}
    </Opener>
  );
}

function Request({ subject, version, to, busy, onSend, close }: RequestProps & { close: () => void }): ReactNode {
  const [text, setText] = usePreface(subject);
  const [remarks, keepRemarks] = useRemarks(subject);
  const [tried, setTried] = useKept(`sending ${subject}`, { request: "", key: "" });
  const files = useChange(version).data ?? [];
  const listed = written(remarks).map(([place, remark]) => ({ place, remark, comment: asComment(remark, files) }));
  function send(): void {
    const comments = listed.map(({ comment }) => comment);
    const request = JSON.stringify([to, text, listed.map(({ place, remark }) => [place, remark.text])]);
    const key = request === tried.request ? tried.key : newKey();
    setTried({ request, key });
    onSend(text, comments, key, () => {
      // What has been written meanwhile, as in another tab, stays.
      keepRemarks((all) => Object.fromEntries(written(all).filter(([at, now]) => now.text !== remarks[at]?.text)));
      setText((now) => (now === text ? undefined : now));
      setTried(undefined);
      close();
      toast("Sent back to the agent");
    });
  }
  return (
    <Form onSubmit={send}>
      <Field label={listed.length > 0 ? "Anything else?" : "What should change?"}>
        <TextBox rows={4} required={listed.length === 0} value={text} onChange={setText} />
      </Field>
      <ul className="list" aria-label="Comments">
        {listed.map(({ place, comment: { path, line, text: words } }) => (
          <li key={place}>
            <span className="grow">
              <code className="prose muted">
                <Exact text={line ? `${path}:${line}` : path} />
              </code>
              <span className="prose">{words}</span>
            </span>
            <Tool icon={Trash2} label="Delete the comment" onClick={() => keepRemarks((all) => without(all, place))} />
          </li>
        ))}
      </ul>
      <Submit label="Send to the agent" busy={busy} />
    </Form>
  );
}
