import { Copy } from "lucide-react";
import { Fragment, memo, type ReactNode } from "react";
import { spelledOut } from "../parts/Exact";
import { later } from "../parts/later";
import { copy } from "../parts/Share";
import { Tool } from "../parts/Tool";
import type { Token } from "./highlight";

export const useHighlighter = later("highlighter", () => import("./highlight"));

export function Tokens({ tokens }: { tokens: Array<Token & { marked?: boolean }> }): ReactNode {
  return tokens.map(({ text, className, marked }, i) => {
    const Tag = marked ? "mark" : "span";
    return className || marked ? (
      <Tag key={i} className={className}>
        {spelledOut(text)}
      </Tag>
    ) : (
      <Fragment key={i}>{spelledOut(text)}</Fragment>
    );
  });
}

/** A longer block is not coloured. */
const maxLines = 1000;

export const Code = memo(function Code({ text, language }: { text: string; language: string }): ReactNode {
  const lines = text.split("\n");
  const highlighter = useHighlighter().data;
  return (
    <div className="snippet">
      <pre>
        {highlighter && lines.length <= maxLines
          ? highlighter.highlight(language, lines).map((tokens, i) => (
              <Fragment key={i}>
                {i > 0 && "\n"}
                <Tokens tokens={tokens} />
              </Fragment>
            ))
          : spelledOut(text)}
      </pre>
      <Tool icon={Copy} label="Copy the code" onClick={() => copy(text)} />
    </div>
  );
});
