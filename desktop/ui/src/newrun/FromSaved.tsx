import { BookMarked, Play } from "lucide-react";
import { useState, type ReactNode } from "react";
import { everything, useRoute } from "../api/queries";
import type { Resource } from "../api/types";
import { Field, Form } from "../parts/Form";
import { Empty, Failure, Loaded } from "../parts/Page";
import { ParamFields, paramValues } from "./Params";
import { useStart } from "./start";

const fullName = ({ metadata: { atespace, name } }: Resource): string =>
  atespace === "default" ? name : `${atespace}/${name}`;

export function FromSaved(): ReactNode {
  return (
    <Loaded query={useRoute("GET /api/workflows", everything)}>{({ items }) => <Picker workflows={items} />}</Loaded>
  );
}

function Picker({ workflows }: { workflows: Resource[] }): ReactNode {
  const [picked, pick] = useState<string>();
  const start = useStart("POST /api/workflows/{name}/runs");
  const workflow = workflows.find((w) => fullName(w) === picked) ?? workflows[0];
  if (!workflow) {
    return (
      <Empty icon={BookMarked} title="No workflow is saved yet">
        <p>
          Save one with <code>axcrew apply -f FILE</code>, and anyone who may start runs can start it from here.
        </p>
      </Empty>
    );
  }
  const { name, atespace } = workflow.metadata;
  return (
    <Form onSubmit={(field) => start.mutate({ name, atespace, param: paramValues(field, workflow.params) })}>
      <Field label="Workflow">
        <select value={fullName(workflow)} onChange={(e) => pick(e.target.value)}>
          {workflows.map(fullName).map((option) => (
            <option key={option}>{option}</option>
          ))}
        </select>
      </Field>
      <ParamFields key={fullName(workflow)} params={workflow.params} />
      <Failure error={start.error} />
      <div className="actions">
        <button className="primary" disabled={start.isPending}>
          <Play />
          Start run
        </button>
      </div>
    </Form>
  );
}
