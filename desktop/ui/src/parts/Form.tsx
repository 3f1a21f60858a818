import type { ReactNode } from "react";

/** A form that hands over a reader of its fields, and goes nowhere. */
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
