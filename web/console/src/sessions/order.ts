import { useRef, useState } from "react";
import { useAction } from "../api/action";
import { readOnce } from "../api/client";
import { messageOf } from "../api/errors";
import { SessionQueueOrderDocument, SessionReorderDocument } from "../api/generated";
import { toast } from "../ui/Toasts";

/**
 * A move records one prompt's new position, not the whole order, so it still applies after someone else changes the
 * queue.
 */
export interface Move {
  id: string;
  side: "before" | "after";
  of: string;
}

function moved<Item extends { id: string }>(items: Item[], { id, side, of }: Move): Item[] {
  const item = items.find((each) => each.id === id);
  const rest = items.filter((each) => each !== item);
  const at = rest.findIndex((each) => each.id === of);
  if (!item) return items;
  if (at < 0) return side === "before" && of === "" ? [item, ...rest] : items;
  return rest.toSpliced(side === "before" ? at : at + 1, 0, item);
}

/**
 * Returns the waiting prompts in the order that they will have once every move is saved, and a function that moves
 * one. A move before the id "" goes to the front.
 */
export function useOrder<Item extends { id: string }>(
  sessionId: string,
  waiting: Item[],
): [Item[], (move: Move) => void] {
  const [unsaved, setUnsaved] = useState<Move[]>([]);
  const turn = useRef(Promise.resolve());
  const reorder = useAction(SessionReorderDocument);

  async function save(move: Move): Promise<void> {
    const { session } = await readOnce(SessionQueueOrderDocument, { id: sessionId });
    const before = session?.pretasks.filter(({ status }) => status === "PENDING") ?? [];
    const after = moved(before, move);
    if (after === before) return toast("The queue changed meanwhile, so that prompt was not moved.", "error");
    // The prompts after it are not listed, so they keep their order whatever happens to them.
    const ids = after.map(({ id }) => id);
    await reorder.run({ id: sessionId, ids: ids.slice(0, ids.indexOf(move.id) + 1) });
  }

  function make(move: Move): void {
    setUnsaved((moves) => [...moves, move]);
    turn.current = turn.current
      .then(() => save(move))
      .catch((error) => toast(messageOf(error), "error"))
      .then(() => new Promise<void>((resolve) => setTimeout(resolve))) // The cache tells its readers a moment later.
      .then(() => setUnsaved((moves) => moves.filter((each) => each !== move)));
  }
  return [unsaved.reduce(moved, waiting), make];
}
