import { memo, type ReactNode } from "react";
import { Boundary } from "../parts/Boundary";
import { later } from "../parts/later";

const useMarkdown = later("reader of Markdown", () => import("./Markdown"));

/** Longer text is shown as it is written. Some Markdown takes time in the square of its length. */
const maxLength = 40_000;

/** What a model wrote. It reads as plain text until Markdown can be shown. */
export const Prose = memo(function Prose({ text }: { text: string }): ReactNode {
  const Markdown = useMarkdown().data?.Markdown;
  const plain = <p className="prose">{text.trim()}</p>;
  return (
    <div className="markdown">
      {Markdown && text.length <= maxLength ? (
        <Boundary instead={plain}>
          <Markdown text={text} />
        </Boundary>
      ) : (
        plain
      )}
    </div>
  );
});
