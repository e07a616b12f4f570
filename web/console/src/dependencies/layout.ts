interface Node {
  id: string;
  after: string[];
}

/** A node with its place. Every node lies below all those that it waits for. */
export interface Placed<T> {
  node: T;
  row: number;
  /** How many steps of waiting lead to it, along the longest path. */
  depth: number;
}

/** Orders the nodes of a graph without cycles, one on each row. It ignores edges to nodes that are not there. */
export function layOut<T extends Node>(nodes: T[]): Map<string, Placed<T>> {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const placed = new Map<string, Placed<T>>();
  function place(id: string): number {
    const node = byId.get(id);
    if (!node) return -1;
    const depth = placed.get(id)?.depth ?? Math.max(-1, ...node.after.map(place)) + 1;
    if (!placed.has(id)) placed.set(id, { node, depth, row: placed.size });
    return depth;
  }
  for (const { id } of nodes) place(id);
  return placed;
}
