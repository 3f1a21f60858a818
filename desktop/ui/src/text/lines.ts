import { plain, resets, spans, styleAtEnd, type Span, type Style } from "./ansi";
import type { Stretch } from "./marks";

/** A longer line is continued on the next, so that no row is slow to draw. */
const maxLength = 4000;
/** Where styles have been worked out, that of one line in this many is kept. */
const stylesApart = 16;

/** What an attempt printed. Colours are worked out only for the lines that are shown. */
export class Lines {
  private readonly texts: string[] = [""];
  /** The styles in which some lines begin. */
  private readonly styles = new Map<number, Style>([[0, {}]]);
  /** The indexes of the lines that carry on from a long one. */
  private readonly continuations = new Set<number>();

  constructor(text = "") {
    this.append(text);
  }

  get length(): number {
    return this.texts.length - (this.texts.at(-1) === "" ? 1 : 0);
  }

  append(text: string): void {
    const pieces = text.split("\n");
    pieces[0] = (this.texts.pop() ?? "") + (pieces[0] ?? "");
    for (const piece of pieces) {
      this.texts.push(piece.slice(0, maxLength));
      for (let at = maxLength; at < piece.length; at += maxLength) {
        this.continuations.add(this.texts.length);
        this.texts.push(piece.slice(at, at + maxLength));
      }
    }
  }

  /** Returns the style in which a line begins. It reads back only as far as a line whose style is known, or that resets it. */
  private styleAt(index: number): Style {
    let from = index;
    while (!this.styles.has(from) && !(from < index && resets(this.texts[from] ?? ""))) from--;
    let style = this.styles.get(from) ?? {};
    for (; from < index; from++) {
      style = styleAtEnd(this.texts[from] ?? "", style);
      if (from % stylesApart === 0) this.styles.set(from + 1, style);
    }
    return style;
  }

  /** Returns a line as a terminal would leave it: a progress bar shows its last state. */
  spans(index: number): Span[] {
    const all = spans((this.texts[index] ?? "").replace(/\r+$/, ""), this.styleAt(index));
    const restart = Math.max(
      all.findLastIndex((span) => span.text.includes("\r")),
      0,
    );
    return all
      .slice(restart)
      .map(({ text, style }) => ({ text: text.slice(text.lastIndexOf("\r") + 1), style }))
      .filter((span) => span.text);
  }

  /** Returns a line as it is shown, without its colours. */
  text(index: number): string {
    const all = plain(this.texts[index] ?? "");
    if (!all.includes("\r")) return all;
    const line = all.replace(/\r+$/, "");
    return line.slice(line.lastIndexOf("\r") + 1);
  }

  /** Returns all the lines as they were printed, without their colours. */
  whole(): string {
    return plain(this.texts.map((text, i) => (i === 0 || this.continuations.has(i) ? text : `\n${text}`)).join(""));
  }

  /** Returns the indexes of the lines that have the text, in either case. */
  search(text: string): number[] {
    const pattern = literal(text);
    return [...this.texts.keys()].filter((i) => this.text(i).search(pattern) >= 0);
  }
}

const literal = (text: string): RegExp => new RegExp(text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"), "gi");

/** Returns where a line has some text, in either case. */
export function matches(line: string, sought: string): Stretch[] {
  return sought ? Array.from(line.matchAll(literal(sought)), (m) => [m.index, m.index + m[0].length]) : [];
}
