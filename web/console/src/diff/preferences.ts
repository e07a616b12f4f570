import { useState } from "react";

/** Returns a choice that the browser remembers. The first of the values is the default. */
export function useRemembered<Value extends string>(
  name: string,
  values: [Value, ...Value[]],
): [Value, (value: Value) => void] {
  const place = `errand ${name}`;
  const [value, setValue] = useState(() => values.find((each) => each === localStorage.getItem(place)) ?? values[0]);
  function choose(next: Value): void {
    setValue(next);
    try {
      localStorage.setItem(place, next);
    } catch {
      // If storage is full, the value lasts only until the page is closed.
    }
  }
  return [value, choose];
}
