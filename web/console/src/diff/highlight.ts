import { common, createLowlight } from "lowlight";
import type { Token } from "./syntax";

const lowlight = createLowlight(common);
lowlight.registerAlias({ xml: ["vue", "svelte", "htm"], ini: ["env", "cfg"], python: "pyi", graphql: "graphqls" });

type Tree = ReturnType<typeof lowlight.highlight>["children"];

/** Returns the tokens of each line of a text, in the language that a path implies. It gives no lines if there is none. */
export function highlight(path: string, text: string): Token[][] {
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  if (!lowlight.registered(language)) return [];
  const lines: Token[][] = [[]];
  function walk(nodes: Tree, scope?: string): void {
    for (const node of nodes) {
      if (node.type === "element") {
        walk(node.children, /^hljs-([\w-]+)/.exec(String(node.properties.className))?.[1] ?? scope);
      } else if (node.type === "text") {
        node.value.split("\n").forEach((part, index) => {
          if (index > 0) lines.push([]);
          if (part) lines.at(-1)?.push({ text: part, scope });
        });
      }
    }
  }
  walk(lowlight.highlight(language, text).children);
  return lines;
}
