import {
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  type ComponentProps,
  type KeyboardEvent,
  type ReactNode,
} from "react";
import { useTouch } from "./hooks";

/** Reports whether every required field has more than spaces, and points at the first that has not. */
function isFilledIn(form: HTMLFormElement): boolean {
  const blank = [...form.querySelectorAll<HTMLInputElement>("[required]")].find((field) => !field.value.trim());
  blank?.setCustomValidity("Please write more than spaces.");
  blank?.addEventListener("input", () => blank.setCustomValidity(""), { once: true });
  return form.reportValidity();
}

/** A form that hands over a reader of its fields, and goes nowhere. No key submits it while its button is disabled. */
export function Form(props: {
  className?: string;
  onSubmit: (field: (name: string) => string) => void;
  children: ReactNode;
}): ReactNode {
  return (
    <form
      className={props.className ?? "form"}
      onSubmit={(e) => {
        e.preventDefault();
        const barred = e.currentTarget.querySelector("button:disabled:not([type=button])");
        if (barred || !isFilledIn(e.currentTarget)) return;
        const data = new FormData(e.currentTarget);
        props.onSubmit((name) => (data.get(name) as string | null) ?? "");
      }}
    >
      {props.children}
    </form>
  );
}

export function Field({ label, hint, children }: { label: string; hint?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <label className="field">
      <span>{label}</span>
      {children}
      {hint && <small>{hint}</small>}
    </label>
  );
}

interface TextBoxProps extends Omit<ComponentProps<"textarea">, "value" | "onChange"> {
  value: string;
  onChange: (text: string) => void;
  /** Has Enter submit the form, where there is a Shift key to break a line with. Control or Command with Enter always does. */
  brief?: boolean;
}

/** A field that grows with its text. */
export function TextBox({ ref, value, onChange, brief = false, rows = 1, ...rest }: TextBoxProps): ReactNode {
  const box = useRef<HTMLTextAreaElement>(null);
  const touch = useTouch();
  useImperativeHandle(ref, () => box.current as HTMLTextAreaElement);
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "";
    if (value && box.current.scrollHeight) box.current.style.height = `${box.current.scrollHeight + 2}px`;
  }, [value]);
  function pressed(e: KeyboardEvent<HTMLTextAreaElement>): void {
    const submits = e.ctrlKey || e.metaKey || (brief && !touch && !e.shiftKey);
    if (e.key !== "Enter" || !submits || e.nativeEvent.isComposing) return;
    e.preventDefault();
    e.currentTarget.form?.requestSubmit();
  }
  return (
    <textarea
      {...rest}
      ref={box}
      className="growing"
      rows={rows}
      value={value}
      onChange={(e) => onChange(e.target.value)}
      onKeyDown={pressed}
    />
  );
}

interface ChoiceProps<T> {
  label: string;
  look: "tabs" | "segments";
  options: readonly T[];
  value: T;
  onChange: (value: T) => void;
}

/** One of a few. They are radio buttons, so arrow keys and screen readers work as people expect. */
export function Choice<T extends string>({ label, look, options, value, onChange }: ChoiceProps<T>): ReactNode {
  return (
    <div className={`choice ${look}`} role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option}>
          <input type="radio" name={label} checked={option === value} onChange={() => onChange(option)} />
          {option}
        </label>
      ))}
    </div>
  );
}

/** A value that is shown as it is, or one with its label. */
export type Option = string | [value: string, label: string];

interface SelectProps extends Omit<ComponentProps<"select">, "onChange" | "children"> {
  options: Option[];
  onChange?: (value: string) => void;
}

/** One of many. */
export function Select({ options, onChange, ...rest }: SelectProps): ReactNode {
  const labelled = options.map((option) => (typeof option === "string" ? [option, option] : option));
  return (
    <select {...rest} onChange={(e) => onChange?.(e.target.value)}>
      {labelled.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

/** A form's last row, with the button that sends it. */
export function Submit({ label, busy, danger }: { label: string; busy: boolean; danger?: boolean }): ReactNode {
  return (
    <div className="actions">
      <button className={danger ? "danger" : "primary"} aria-busy={busy}>
        {label}
      </button>
    </div>
  );
}
