import { useState, type ReactNode } from "react";
import { compact, dollars } from "../format";
import { ceilingOf, sum, sharesOf, type Measure, type Share } from "./shares";

const written = (amount: number, measure: Measure): string =>
  measure === "dollars" ? dollars(amount) : compact(amount);

const dayName = (day: string): string =>
  new Date(`${day}T12:00`).toLocaleDateString("en", { month: "short", day: "numeric" });

export const nameOf = ({ name }: Share): string => name || "Not reported";

/** This many shares have a colour each, and the rest have one together. */
const coloured = 5;

/** A bar for each day, made of `shares`. Its legend has the figures of the day that is pointed at, or else of all. */
export function Chart({ days, shares, measure }: { days: string[]; shares: Share[]; measure: Measure }): ReactNode {
  const [pointed, point] = useState<string>();
  const rest = shares.slice(coloured).flatMap(({ expenses }) => expenses);
  const series = [
    ...shares.slice(0, coloured),
    ...(rest.length > 0 ? [{ name: "Others", expenses: rest, ...sum(rest) }] : []),
  ].map((share) => ({
    share,
    byDay: new Map(sharesOf(share.expenses, "day", measure).map((day) => [day.name, day[measure]])),
  }));
  const totalOn = (day: string): number => series.reduce((total, { byDay }) => total + (byDay.get(day) ?? 0), 0);
  const ceiling = ceilingOf(Math.max(...days.map(totalOn)));
  const labelEvery = Math.ceil(days.length / 5);
  return (
    <figure className="chart">
      <div className="scale" aria-hidden>
        {[ceiling, ceiling / 2, 0].map((amount) => (
          <small key={amount}>{written(amount, measure)}</small>
        ))}
      </div>
      <ol aria-label="Days" onPointerLeave={(e) => e.pointerType === "mouse" && point(undefined)}>
        {days.map((day, i) => (
          <li key={day} aria-current={day === pointed} onPointerEnter={() => point(day)}>
            <span className="unseen">{`${dayName(day)}: ${written(totalOn(day), measure)}`}</span>
            {series.map(
              ({ byDay }, n) =>
                byDay.has(day) && (
                  <i key={n} data-series={n} style={{ height: `${(100 * (byDay.get(day) ?? 0)) / ceiling}%` }} />
                ),
            )}
            {(days.length - 1 - i) % labelEvery === 0 && <small aria-hidden>{dayName(day)}</small>}
          </li>
        ))}
      </ol>
      <figcaption>
        <strong>{pointed ? `${dayName(pointed)}: ${written(totalOn(pointed), measure)}` : "All days"}</strong>
        {series.map(({ share, byDay }, n) => (
          <span key={n} className="beside">
            <i data-series={n} />
            <span className="clip">{nameOf(share)}</span>
            <span className="muted number">
              {written(pointed ? (byDay.get(pointed) ?? 0) : share[measure], measure)}
            </span>
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
