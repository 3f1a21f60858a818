import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { call } from "../api/call";
import { count } from "../format";
import { Form } from "../parts/Form";
import { useSettled } from "../parts/hooks";
import { Failure } from "../parts/Page";
import { StatusIcon } from "../parts/Status";
import { Editor } from "./Editor";
import { ParamFields, paramValues } from "./Params";
import { useDraft, useStart } from "./start";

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
  const [text, setText] = useDraft("workflow", example);
  const body = useSettled(text, 250) ?? "";
  const check = useQuery({
    queryKey: ["validation", body],
    queryFn: ({ signal }) => call("POST /api/validate", { body }, { signal }),
    enabled: body !== "",
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const verdict = body ? check.data : undefined;
  const start = useStart("POST /api/runs");
  return (
    <Form onSubmit={(field) => start.mutate({ body: text, param: paramValues(field, verdict?.params) })}>
      <Editor text={text} problems={verdict?.problems ?? []} onChange={setText} />
      <ParamFields params={verdict?.params} />
      <Failure error={start.error ?? check.error} />
      <div className="actions">
        {verdict?.workflow && (
          <span className="verified">
            <StatusIcon state="completed" />
            {verdict.workflow}: {count(verdict.tasks ?? 0, "task")}
          </span>
        )}
        <button className="primary" disabled={start.isPending || Boolean(verdict?.problems.length)}>
          <Play />
          Start run
        </button>
      </div>
    </Form>
  );
}
