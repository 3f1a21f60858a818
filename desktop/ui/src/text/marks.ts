/** Where something starts and ends in a line. */
export type Stretch = [from: number, to: number];

/** Returns the parts of some spans that lie within a stretch of their text. */
export function within<S extends { text: string }>(spans: S[], [from, to]: Stretch): S[] {
  let at = 0;
  return spans.flatMap((span) => {
    const text = span.text.slice(Math.max(from - at, 0), Math.max(to - at, 0));
    at += span.text.length;
    return text ? [{ ...span, text }] : [];
  });
}

/** Cuts spans where stretches start and end, and marks what lies in one. The stretches must be in order. */
export function marked<S extends { text: string }>(spans: S[], stretches: Stretch[]): Array<S & { marked?: boolean }> {
  if (stretches.length === 0) return spans;
  const edges = [0, ...stretches.flat(), Infinity];
  return edges
    .slice(1)
    .flatMap((to, i) => within(spans, [edges[i] ?? 0, to]).map((span) => ({ ...span, marked: i % 2 === 1 })));
}
