import type { ReactNode } from "react";
import type { Param } from "../api/types";
import { Field, TextBox } from "../parts/Form";
import { useKept } from "../parts/kept";

/** What is typed is kept by name under `owner`, while the parameters come and go with the edits to a file. */
export function useParams(
  owner: string,
  params: Param[] = [],
): { fields: ReactNode; values: string[]; clear: () => void } {
  const [typed, setTyped] = useKept<Array<[string, string]>>(`parameters ${owner}`, []);
  const valueOf = (param: Param): string => new Map(typed).get(param.name) ?? param.default;
  return {
    fields: params.map((param) => (
      <Field key={param.name} label={param.required ? `${param.name} (required)` : param.name} hint={param.description}>
        <TextBox
          required={param.required}
          value={valueOf(param)}
          onChange={(text) => setTyped([...new Map(typed).set(param.name, text)])}
        />
      </Field>
    )),
    values: params.map((param) => `${param.name}=${valueOf(param)}`),
    clear: () => setTyped(undefined),
  };
}
