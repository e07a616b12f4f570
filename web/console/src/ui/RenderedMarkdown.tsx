import type { ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { asTyped } from "./asTyped";

function Outside({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!href || !/^(https?|mailto):/i.test(href)) return children; // An agent's relative links name files on its machine.
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  );
}

// HTML is shown as text. An image becomes a link, since loading it would tell its host what the agent put in its URL.
const components: Components = {
  a: Outside,
  img: ({ src, alt }) => <Outside href={src}>{alt || "image"}</Outside>,
  input: ({ checked }) => (
    <input type="checkbox" checked={checked} disabled aria-label={checked ? "Done" : "Not done"} />
  ),
};

export default function RenderedMarkdown({ text }: { text: string }): ReactNode {
  return (
    <ReactMarkdown remarkPlugins={[[remarkGfm, { singleTilde: false }], asTyped]} components={components}>
      {text}
    </ReactMarkdown>
  );
}
