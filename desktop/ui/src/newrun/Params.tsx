import { useState, type ReactNode } from "react";
import type { Param } from "../api/types";
import { Field } from "../parts/Form";

/** What is typed is kept by name, while the parameters come and go with the edits to a file. */
export function ParamFields({ params = [] }: { params?: Param[] }): ReactNode {
  const [typed, setTyped] = useState<ReadonlyMap<string, string>>(new Map());
  return params.map((param) => (
    <Field key={param.name} label={param.required ? `${param.name} (required)` : param.name} hint={param.description}>
      <textarea
        name={`param.${param.name}`}
        className="short"
        rows={1}
        required={param.required}
        value={typed.get(param.name) ?? param.default}
        onChange={(e) => setTyped(new Map(typed).set(param.name, e.target.value))}
      />
    </Field>
  ));
}

/** Returns what was typed in the fields, as the API takes it. */
export const paramValues = (field: (name: string) => string, params: Param[] = []): string[] =>
  params.map(({ name }) => `${name}=${field(`param.${name}`)}`);
