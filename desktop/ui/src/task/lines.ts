import { plain, spans, styleAtEnd, type Span, type Style } from "./ansi";

/** A longer line is continued on the next, so that no row is slow to draw. */
const maxLength = 4000;

/** What an attempt printed. Colours are worked out only for the lines that are shown. */
export class Lines {
  private readonly texts: string[] = [""];
  /** The style in which each line begins. */
  private readonly styles: Style[] = [{}];

  get length(): number {
    return this.texts.length - (this.texts.at(-1) === "" ? 1 : 0);
  }

  append(text: string): void {
    const pieces = ((this.texts.pop() ?? "") + text).split("\n");
    let style = this.styles.pop() ?? {};
    for (const piece of pieces) {
      let at = 0;
      do {
        const line = piece.slice(at, (at += maxLength));
        this.texts.push(line);
        this.styles.push(style);
        style = styleAtEnd(line, style);
      } while (at < piece.length);
    }
  }

  /** Returns a line as a terminal would leave it: a progress bar shows its last state. */
  spans(index: number): Span[] {
    const all = spans((this.texts[index] ?? "").replace(/\r+$/, ""), this.styles[index] ?? {});
    const restart = Math.max(
      all.findLastIndex((span) => span.text.includes("\r")),
      0,
    );
    return all
      .slice(restart)
      .map(({ text, style }) => ({ text: text.slice(text.lastIndexOf("\r") + 1), style }))
      .filter((span) => span.text);
  }

  /** Returns the indexes of the lines that have the text, in either case. */
  search(text: string): number[] {
    const pattern = literal(text);
    const found: number[] = [];
    this.texts.forEach((line, i) => pattern.test(plain(line)) && found.push(i));
    return found;
  }
}

/** Returns a pattern that captures the text, in either case. */
export const literal = (text: string): RegExp => new RegExp(`(${text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")})`, "i");
