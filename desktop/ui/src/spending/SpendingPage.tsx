import { ChartColumn } from "lucide-react";
import type { ReactNode } from "react";
import { useRoute } from "../api/queries";
import type { Spending } from "../api/types";
import { compact, dollars } from "../format";
import { Choice } from "../parts/Form";
import { Empty, Loaded, Page, Section } from "../parts/Page";
import { Some } from "../parts/Some";
import { useOption } from "../router";
import { Chart, nameOf } from "./Chart";
import { sharesOf, sum, type Measure, type Share } from "./shares";

const periods = ["7 days", "30 days", "90 days"] as const;
const dimensions = ["model", "workflow", "person"] as const;

export function SpendingPage(): ReactNode {
  const [period, setPeriod] = useOption("last", periods, "30 days");
  const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const spending = useRoute("GET /api/spending", { days: parseInt(period), zone });
  return (
    <Page
      title="Spending"
      actions={<Choice label="Period" look="segments" options={periods} value={period} onChange={setPeriod} />}
    >
      <Loaded query={spending}>
        {(data) =>
          data.expenses.length > 0 ? (
            <Report {...data} />
          ) : (
            <Empty icon={ChartColumn} title={`No agent has worked in the last ${period}`}>
              <p>What agents spend appears here as they work.</p>
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Report({ days, expenses }: Spending): ReactNode {
  const total = sum(expenses);
  const [by, setBy] = useOption("by", dimensions, "model");
  const [measure, setMeasure] = useOption<Measure>(
    "in",
    ["dollars", "tokens"],
    total.dollars > 0 ? "dollars" : "tokens",
  );
  const unpriced = sum(expenses.filter(({ usage }) => !usage.usd)).tokens;
  const figures = {
    Spent: dollars(total.dollars),
    Today: dollars(sum(expenses.filter(({ day }) => day === days.at(-1))).dollars),
    Tokens: compact(total.tokens),
  };
  return (
    <>
      <dl className="totals">
        {Object.entries(figures).map(([name, figure]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{figure}</dd>
          </div>
        ))}
      </dl>
      <div className="toolbar">
        <Choice label="Divide by" look="segments" options={dimensions} value={by} onChange={setBy} />
        <span className="grow roomy" />
        <Choice label="Measure" look="segments" options={["dollars", "tokens"]} value={measure} onChange={setMeasure} />
      </div>
      <Chart days={days} shares={sharesOf(expenses, by, measure)} measure={measure} />
      <div className="breakdowns">
        {dimensions.map((dimension) => (
          <Breakdown
            key={dimension}
            title={`By ${dimension}`}
            shares={sharesOf(expenses, dimension, measure)}
            measure={measure}
          />
        ))}
      </div>
      <small>
        This counts the runs that the gateway still keeps, each for whoever started it.
        {unpriced > 0 && ` ${compact(unpriced)} tokens went to models without a price, and are not in the dollars.`}
      </small>
    </>
  );
}

function Breakdown({ title, shares, measure }: { title: string; shares: Share[]; measure: Measure }): ReactNode {
  const most = shares[0]?.[measure] || 1;
  return (
    <Section title={title}>
      <Some of={shares} first={8}>
        {(shown) => (
          <ul className="shares" aria-label={title}>
            {shown.map((share) => (
              <li key={share.name}>
                <i style={{ width: `${(100 * share[measure]) / most}%` }} />
                <span className="clip grow" title={share.name}>
                  {nameOf(share)}
                </span>
                <small className="number">{share.tokens > 0 && compact(share.tokens)}</small>
                <strong className="number end">{share.dollars > 0 ? dollars(share.dollars) : "–"}</strong>
              </li>
            ))}
          </ul>
        )}
      </Some>
    </Section>
  );
}
