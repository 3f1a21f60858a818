import type { Expense, Usage } from "../api/types";
import { tokensOf } from "../format";

export type Dimension = "day" | "workflow" | "person" | "model";

export interface Amount {
  dollars: number;
  tokens: number;
}

export type Measure = keyof Amount;

export const sum = (usages: Array<{ usage: Usage }>): Amount => ({
  dollars: usages.reduce((total, { usage }) => total + (usage.usd ?? 0), 0),
  tokens: usages.reduce((total, { usage }) => total + tokensOf(usage), 0),
});

export interface Share extends Amount {
  name: string;
  expenses: Expense[];
}

/** Divides expenses along a dimension, the largest share first. */
export function sharesOf(expenses: Expense[], by: Dimension, measure: Measure): Share[] {
  return [...Map.groupBy(expenses, (expense) => expense[by])]
    .map(([name, own]) => ({ name, expenses: own, ...sum(own) }))
    .sort((a, b) => b[measure] - a[measure] || b.tokens - a.tokens);
}

/** Returns the least round number that is at least `most`, and whose half is round too. */
export function ceilingOf(most: number): number {
  const power = 10 ** Math.floor(Math.log10(most || 1));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= most) ?? 10);
}
