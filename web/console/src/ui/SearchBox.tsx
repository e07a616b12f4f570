import clsx from "clsx";
import { type LucideIcon, Search } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { focusFirstResult } from "./focus";
import { useHotkeys } from "./hotkey";
import styles from "./SearchBox.module.css";

const restAfterTyping = 200;

interface Props {
  label: string;
  placeholder?: string;
  icon?: LucideIcon;
  /** The key that gives it the focus. */
  hotkey?: string;
  className?: string;
  value: string;
  onChange: (value: string) => void;
}

/**
 * A list's search box, which reports its text after a pause in typing. Enter and ↓ move the focus to the first
 * result.
 */
export function SearchBox({
  label,
  placeholder = label,
  icon: Icon = Search,
  hotkey,
  className,
  value,
  onChange,
}: Props): ReactNode {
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
  function focus(): void {
    input.current?.focus();
    input.current?.select();
  }
  function leave(event: KeyboardEvent<HTMLInputElement>): void {
    const { key, currentTarget, nativeEvent } = event;
    if (nativeEvent.isComposing) return;
    if (key === "Enter" || (key === "Escape" && !currentTarget.value)) currentTarget.blur();
    if (key !== "Enter" && key !== "ArrowDown") return;
    event.preventDefault();
    if (typed !== undefined) onChange(typed);
    setTyped(undefined);
    void focusFirstResult();
  }
  useHotkeys(hotkey ? { [hotkey]: focus } : {});
  return (
    <div className={clsx(styles.search, className)}>
      <Icon />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={placeholder}
        autoCapitalize="none"
        spellCheck={false}
        maxLength={500}
        value={typed ?? value}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={leave}
      />
    </div>
  );
}
