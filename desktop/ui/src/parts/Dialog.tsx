import { X } from "lucide-react";
import { useId, useLayoutEffect, useRef, useState, type ReactNode } from "react";

export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={(e) => e.target === e.currentTarget && onClose()}>
      <h2 id={id}>{title}</h2>
      {children}
      <button className="quiet close" aria-label="Close" onClick={() => dialog.current?.close()}>
        <X />
      </button>
    </dialog>
  );
}

/** A button that shows a dialog. */
export function Opener(props: {
  label: ReactNode;
  title: string;
  className?: string;
  busy?: boolean;
  children: (close: () => void) => ReactNode;
}): ReactNode {
  const [open, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <button className={props.className} aria-busy={props.busy} onClick={() => setOpen(!props.busy)}>
        {props.label}
      </button>
      {open && (
        <Dialog title={props.title} onClose={close}>
          {props.children(close)}
        </Dialog>
      )}
    </>
  );
}

interface ConfirmProps {
  verb: string;
  question: string;
  className?: string;
  busy: boolean;
  onConfirm: () => void;
  children: ReactNode;
}

/** A button for something that cannot be undone. */
export function Confirm({ verb, question, className, busy, onConfirm, children }: ConfirmProps): ReactNode {
  return (
    <Opener label={verb} title={question} className={className} busy={busy}>
      {(close) => (
        <>
          <p className="muted">{children}</p>
          <div className="actions">
            <button onClick={close}>Go back</button>
            <button
              className="danger"
              onClick={() => {
                close();
                onConfirm();
              }}
            >
              {verb}
            </button>
          </div>
        </>
      )}
    </Opener>
  );
}
