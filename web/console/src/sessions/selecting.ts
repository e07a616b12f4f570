import type { Params } from "../ui/address";

/** The parameters that select the full diff, a prompt's diff, or a step's. */
export function selecting(prompt: number | null = null, step: number | null = null): Params {
  return { prompt, step, file: null, show: prompt === null ? "diff" : null };
}

export const selectingLanding: Params = { ...selecting(), show: "landing" };
