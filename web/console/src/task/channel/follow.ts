import { type RefObject, useLayoutEffect, useRef, useState } from "react";

interface Following {
  following: boolean;
  /** Handles the container's scroll events. It returns whether the reader is at the end. */
  onScroll: () => boolean;
  toEnd: () => void;
  /** Stops following the end, for a change of size that the reader asked for. */
  release: () => void;
}

const isAtEnd = (box: Element): boolean => box.scrollHeight - box.scrollTop - box.clientHeight < 8;

/** Keeps a scroller at its end as its first child grows, until the reader scrolls up. */
export function useFollowing(scroller: RefObject<HTMLElement | null>): Following {
  const [following, setFollowing] = useState(true);
  const state = useRef({ following: true, top: 0, height: 0 });

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box?.firstElementChild) return;
    const sizes = new ResizeObserver(() => {
      if (state.current.following) {
        box.scrollTop = box.scrollHeight;
        state.current = { following: true, top: box.scrollTop, height: box.scrollHeight };
      } else if (isAtEnd(box)) {
        state.current.following = true;
        setFollowing(true);
      }
    });
    sizes.observe(box);
    sizes.observe(box.firstElementChild);
    return () => sizes.disconnect();
  }, [scroller]);

  function set(next: boolean): void {
    state.current.following = next;
    setFollowing(next);
  }
  return {
    following,
    onScroll() {
      const box = scroller.current;
      if (box) {
        const { scrollTop: top, scrollHeight: height } = box;
        // The virtual list also scrolls by itself to compensate for newly measured rows. Its height changes when it
        // does.
        if (isAtEnd(box)) set(true);
        else if (top < state.current.top && height === state.current.height) set(false);
        state.current = { ...state.current, top, height };
      }
      return state.current.following;
    },
    toEnd() {
      set(true);
      scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
    },
    release: () => set(false),
  };
}
