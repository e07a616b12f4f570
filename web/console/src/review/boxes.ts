import { useMemo, useRef } from "react";
import { newKey } from "../api/action";
import type { Layout } from "../diff/rows";
import { withComments } from "./place";
import { type Anchor, isOn, type Refs, useReview } from "./review";

interface Commenting extends Layout {
  /** Opens a box on a line, or goes to the one that is open there. */
  open: (anchor: Omit<Anchor, "diffId">, opener: HTMLElement) => void;
  /** A ref for a box's text area, which focuses it if it has just been opened. */
  focusOf: (name: string) => (area: HTMLElement | null) => void;
  /** Gives the focus back to the line on which the last box was opened. */
  leave: () => void;
}

/** Adds a diff's comments to its rows, and manages the boxes in which new ones are typed. */
export function useCommenting(
  plain: Layout,
  folded: Set<string>,
  diffId: string,
  { fromRef, toRef }: Refs,
): Commenting {
  const { comments, unfinished } = useReview();
  const last = useRef<{ name?: string; opener?: HTMLElement }>({});
  // As text, so that typing does not lay the diff out again.
  const boxes = JSON.stringify(
    Object.entries(unfinished.all).flatMap(([name, { value }]) =>
      value.anchor.diffId === diffId ? [[name, value.anchor]] : [],
    ),
  );
  const layout = useMemo(() => {
    const here = comments.filter((comment) => isOn(comment, { fromRef, toRef }));
    return withComments(plain, here, JSON.parse(boxes), folded);
  }, [plain, folded, comments, fromRef, toRef, boxes]);

  function open(anchor: Omit<Anchor, "diffId">, opener: HTMLElement): void {
    const shown = layout.rows.filter((row) => row.kind === "box");
    const there = shown.find(
      ({ path, side, line }) => path === anchor.path && side === anchor.side && line === anchor.line,
    );
    const name = (there ?? shown.find(({ line }) => line === undefined))?.key ?? newKey();
    last.current = { name, opener };
    const draft = unfinished.all[name];
    // On the same line it keeps its idempotency key, since it may have been added by a call whose reply was lost.
    unfinished.set(name, { anchor: { ...anchor, diffId }, body: draft?.value.body ?? "" }, there && draft?.key);
  }
  return {
    ...layout,
    open,
    focusOf: (name) => (area) => {
      if (!area || last.current.name !== name) return;
      last.current.name = undefined;
      focusOnceShown(area);
    },
    leave: () => last.current.opener?.focus({ preventScroll: true }),
  };
}

/** The virtual list hides a new row until it has measured it, and what is hidden cannot take the focus. */
function focusOnceShown(area: HTMLElement): void {
  if (!area.isConnected) return;
  if (!area.checkVisibility({ visibilityProperty: true }))
    return void requestAnimationFrame(() => focusOnceShown(area));
  area.focus({ preventScroll: true });
  area.closest("form")?.scrollIntoView({ block: "nearest" });
}
