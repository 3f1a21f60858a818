import { MessageSquare, Trash2 } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { Form, TextBox } from "../parts/Form";
import { Tool } from "../parts/Tool";

interface Props {
  text: string;
  editing: boolean;
  onEdit: (editing: boolean) => void;
  onChange: (text: string) => void;
  onDelete: () => void;
}

/** A comment under its line. Every letter of it is kept as it is typed. */
export function RemarkBox({ text, editing, onEdit, onChange, onDelete }: Props): ReactNode {
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (!editing) return;
    field.current?.focus({ preventScroll: field.current.value !== "" }); // it may only have been scrolled back to
    field.current?.setSelectionRange(field.current.value.length, field.current.value.length);
  }, [editing]);
  if (!editing) {
    return (
      <div className="remark">
        <MessageSquare className="busy" />
        <button className="words prose grow" title="Edit this comment" onClick={() => onEdit(true)}>
          {text}
        </button>
        <Tool icon={Trash2} label="Delete the comment" onClick={onDelete} />
      </div>
    );
  }
  return (
    <Form className="remark editing" onSubmit={() => onEdit(false)}>
      <TextBox
        ref={field}
        rows={2}
        aria-label="Comment"
        placeholder="What should change here?"
        maxLength={16384}
        value={text}
        onChange={onChange}
      />
      <div className="actions">
        <small className="grow">It is sent with Request changes.</small>
        <button type="button" className="quiet" onClick={onDelete}>
          Discard
        </button>
        <button>Done</button>
      </div>
    </Form>
  );
}
