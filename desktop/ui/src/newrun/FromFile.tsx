import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { call } from "../api/call";
import { count } from "../format";
import { Form } from "../parts/Form";
import { useSettled } from "../parts/hooks";
import { useKept } from "../parts/kept";
import { Failure } from "../parts/Page";
import { StatusIcon } from "../parts/Status";
import { Editor } from "./Editor";
import { useParams } from "./Params";
import { useRepository } from "./Repository";
import { useStart } from "./start";
import { StartButton } from "./StartButton";

const example = `apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: hello}
spec:
  tasks:
    - name: greet
      run: echo "Hello from $AX_DEVICE"
    - name: finish
      needs: [greet]
      approval: Finish the greeting?
      run: echo Goodbye
`;

export function FromFile(): ReactNode {
  const [text, setText] = useKept("workflow", example);
  const body = useSettled(text, 250) ?? "";
  const check = useQuery({
    queryKey: ["validation", body],
    queryFn: ({ signal }) => call("POST /api/validate", { body }, { signal }),
    enabled: body !== "",
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const verdict = body ? check.data : undefined;
  const params = useParams("file", verdict?.params);
  const from = useRepository("workflow", "file");
  const run = useStart("POST /api/runs");
  return (
    <Form
      onSubmit={() => run.start({ body: text, param: params.values, repository: from.start?.repository }, params.clear)}
    >
      <Editor text={text} problems={verdict?.problems ?? []} onChange={setText} />
      {params.fields}
      {from.field}
      <Failure error={run.error ?? check.error} />
      <div className="actions">
        {verdict?.workflow && (
          <span className="verified">
            <StatusIcon state="completed" />
            {verdict.workflow}: {count(verdict.tasks ?? 0, "task")}
          </span>
        )}
        <StartButton busy={run.busy} disabled={!from.ready || Boolean(verdict?.problems.length)} />
      </div>
    </Form>
  );
}
