import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { useMay } from "../api/queries";
import { Choice } from "../parts/Form";
import { Empty, Page } from "../parts/Page";
import { link, useOption } from "../router";
import { FromFile } from "./FromFile";
import { FromPrompt } from "./FromPrompt";
import { FromSaved } from "./FromSaved";

const ways = { prompt: FromPrompt, "saved workflow": FromSaved, file: FromFile };
const names = Object.keys(ways) as Array<keyof typeof ways>;

export function NewRunPage(): ReactNode {
  const [way, setWay] = useOption("from", names, "prompt");
  const From = ways[way];
  return (
    <Page title="New run" parent={{ name: "Runs", href: link("runs") }} layout="narrow">
      {useMay("submit") ? (
        <>
          <Choice label="Start from" look="segments" options={names} value={way} onChange={setWay} />
          <From />
        </>
      ) : (
        <Empty icon={Lock} title="Your role cannot start runs">
          <p>Ask an admin for an invitation as an operator.</p>
        </Empty>
      )}
    </Page>
  );
}
