import { useEffect } from "react";

const parts = { page: "", waiting: 0 };

function show(): void {
  document.title = `${parts.waiting > 0 ? `(${parts.waiting}) ` : ""}${parts.page && `${parts.page} · `}Errand`;
}

export function usePageTitle(page: string): void {
  useEffect(() => {
    parts.page = page;
    show();
  }, [page]);
}

/** Puts the number of items in the inbox into the tab's title. */
export function useWaitingInTitle(waiting: number): void {
  useEffect(() => {
    parts.waiting = waiting;
    show();
  }, [waiting]);
}
