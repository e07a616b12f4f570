// People and agents write file names, globs and sums without quoting them. Markdown would eat their punctuation, and
// turn __init__.py into init.py.

interface Node {
  type: string;
  value?: string;
  children?: Node[];
  position?: { start: { offset?: number }; end: { offset?: number } };
}

/** Whether a span is plainly meant as emphasis: words between marks, that stand apart from the text around them. */
function isMeant(source: string, from: number, to: number): boolean {
  return (
    /^(\*{1,3}|_|~~)[\p{L}\p{N}\p{Emoji_Presentation}`"“'([].*(?<![\s/])\1$/su.test(source.slice(from, to)) &&
    !/[\p{L}\p{N}/\\.]/u.test(source.charAt(from - 1)) &&
    !/^([\p{L}\p{N}/\\(]|\.\w)/u.test(source.slice(to, to + 2))
  );
}

/** A remark plugin that shows all other emphasis, and all backslashes and entities, as they were typed. */
export function asTyped(this: { data: () => object }): (tree: Node, file: { toString: () => string }) => void {
  const data: { micromarkExtensions?: object[] } = this.data();
  data.micromarkExtensions = [
    ...(data.micromarkExtensions ?? []),
    { disable: { null: ["characterEscape", "characterReference"] } },
  ];
  return (tree, file) => {
    const source = file.toString();
    function visit(node: Node): Node {
      const [from = 0, to = 0] = [node.position?.start.offset, node.position?.end.offset];
      if (/^(emphasis|strong|delete)$/.test(node.type) && !isMeant(source, from, to)) {
        return { type: "text", value: source.slice(from, to) };
      }
      node.children &&= node.children.map(visit);
      return node;
    }
    visit(tree);
  };
}
