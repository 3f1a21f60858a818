import { BookMarked } from "lucide-react";
import type { ReactNode } from "react";
import { everything, useRoute } from "../api/queries";
import type { Resource } from "../api/types";
import { fullName } from "../format";
import { Field, Form, Select } from "../parts/Form";
import { Empty, Failure, Loaded } from "../parts/Page";
import { setParams, usePlace } from "../router";
import { useParams } from "./Params";
import { useRepository } from "./Repository";
import { useStart } from "./start";
import { StartButton } from "./StartButton";

export function FromSaved(): ReactNode {
  return (
    <Loaded query={useRoute("GET /api/workflows", everything)}>{({ items }) => <Picker workflows={items} />}</Loaded>
  );
}

function Picker({ workflows }: { workflows: Resource[] }): ReactNode {
  const picked = usePlace().query.get("workflow");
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
  return (
    <>
      <Field label="Workflow">
        <Select
          options={workflows.map(fullName)}
          value={fullName(workflow)}
          onChange={(name) => setParams({ workflow: name })}
        />
      </Field>
      <Arguments key={fullName(workflow)} workflow={workflow} />
    </>
  );
}

function Arguments({ workflow }: { workflow: Resource }): ReactNode {
  const { name, atespace } = workflow.metadata;
  const params = useParams(`saved ${fullName(workflow)}`, workflow.params);
  const from = useRepository("workflow", `saved ${fullName(workflow)}`);
  const run = useStart("POST /api/workflows/{name}/runs");
  return (
    <Form
      onSubmit={() =>
        run.start({ name, atespace, param: params.values, repository: from.start?.repository }, params.clear)
      }
    >
      {params.fields}
      {from.field}
      <Failure error={run.error} />
      <div className="actions">
        <StartButton busy={run.busy} disabled={!from.ready} />
      </div>
    </Form>
  );
}
