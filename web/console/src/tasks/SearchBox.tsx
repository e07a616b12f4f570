import { Search } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { useHotkeys } from "../ui/hotkey";
import styles from "./Tasks.module.css";

const restAfterTyping = 200;

/** The list's search, which reports its words once the typing rests. Enter and Esc give the keys back to the list. */
export function SearchBox({ value, onChange }: { value: string; onChange: (value: string) => void }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState<string>();
  const report = useEffectEvent((words: string) => {
    onChange(words);
    setTyped((now) => (now === words ? undefined : now));
  });
  useEffect(() => {
    if (typed === undefined) return;
    const resting = setTimeout(() => report(typed), restAfterTyping);
    return () => clearTimeout(resting);
  }, [typed]);
  useHotkeys({
    "/": () => {
      input.current?.focus();
      input.current?.select();
    },
  });
  return (
    <div className={styles.search}>
      <Search />
      <input
        ref={input}
        type="search"
        aria-label="Search tasks"
        placeholder="Search"
        maxLength={500}
        value={typed ?? value}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={({ key, currentTarget, nativeEvent }) => {
          if (!nativeEvent.isComposing && (key === "Enter" || (key === "Escape" && !currentTarget.value))) {
            currentTarget.blur();
          }
        }}
      />
    </div>
  );
}
