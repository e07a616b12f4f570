interface Node {
  id: string;
  after: string[];
}

/** A node with its place. */
export interface Placed<T> {
  node: T;
  row: number;
  column: number;
}

/** Orders the nodes of a graph without cycles so that each follows all that it waits for. */
function inOrder<T extends Node>(nodes: T[]): T[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const ordered = new Set<T>();
  function add(id: string): void {
    const node = byId.get(id);
    if (!node || ordered.has(node)) return;
    node.after.forEach(add);
    ordered.add(node);
  }
  for (const { id } of nodes) add(id);
  return [...ordered];
}

/**
 * Gives each node a row. Edges run down a node's column to its last dependent, so each node goes to the right of
 * all the edges that reach or pass its row.
 */
export function layOut<T extends Node>(nodes: T[]): Map<string, Placed<T>> {
  const ordered = inOrder(nodes);
  const placed = new Map<string, Placed<T>>();
  ordered.forEach((node, row) => {
    const taken = ordered.slice(row).flatMap(({ after }) => after.map((id) => placed.get(id)?.column ?? -1));
    placed.set(node.id, { node, row, column: Math.max(-1, ...taken) + 1 });
  });
  return placed;
}
