import type { ReactNode } from "react";
import type { Param } from "../api/types";
import { Field } from "../parts/Form";

export function ParamFields({ params = [] }: { params?: Param[] }): ReactNode {
  return params.map((param) => (
    <Field
      key={`${param.name}=${param.default}`}
      label={param.required ? `${param.name} (required)` : param.name}
      hint={param.description}
    >
      <textarea
        name={`param.${param.name}`}
        className="short"
        rows={1}
        required={param.required}
        defaultValue={param.default}
      />
    </Field>
  ));
}

/** Returns what was typed in the fields, as the API takes it. */
export const paramValues = (field: (name: string) => string, params: Param[] = []): string[] =>
  params.map(({ name }) => `${name}=${field(`param.${name}`)}`);
