import type { ReactNode } from "react";
import ReactMarkdown, { type Components, type ExtraProps } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Code } from "./Code";
import { OutsideLink } from "./OutsideLink";

type Node = NonNullable<ExtraProps["node"]>["children"][number];

function textOf(node?: Node): string {
  if (node?.type === "element") return node.children.map(textOf).join("");
  return node?.type === "text" ? node.value : "";
}

function Block({ node }: ExtraProps): ReactNode {
  const code = node?.children[0];
  const classes = code?.type === "element" ? String(code.properties.className) : "";
  return <Code text={textOf(code).replace(/\n$/, "")} language={/language-(\S+)/.exec(classes)?.[1] ?? ""} />;
}

// HTML stays text, and a picture becomes a link, so nothing is loaded from an address that a model chose.
const components: Components = {
  a: ({ href = "", node, children }) => (
    <OutsideLink to={href} says={textOf(node)}>
      {children}
    </OutsideLink>
  ),
  img: ({ src = "", alt }) => <OutsideLink to={src}>{alt ? `Picture: ${alt}` : "Picture"}</OutsideLink>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  pre: Block,
  table: ({ children }) => (
    <div className="table" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
};

const plugins = [remarkGfm];

export function Markdown({ text }: { text: string }): ReactNode {
  return (
    <ReactMarkdown remarkPlugins={plugins} components={components}>
      {text}
    </ReactMarkdown>
  );
}
