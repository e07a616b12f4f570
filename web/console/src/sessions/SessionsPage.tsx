import { FileSearch, type LucideIcon, Search } from "lucide-react";
import { type ReactNode, type Ref, useEffect, useRef, useState } from "react";
import { useHotkeys } from "../ui/hotkey";
import { Page } from "../ui/Page";
import { useAddress } from "./address";
import { SessionList, TouchingList } from "./Lists";
import styles from "./SessionsPage.module.css";

const typingRest = 200;

export default function SessionsPage(): ReactNode {
  const { params, replace } = useAddress();
  const words = useRef<HTMLInputElement>(null);
  useHotkeys({ "/": () => words.current?.focus() });
  const [search, path] = [params.get("search") ?? "", params.get("path") ?? ""];
  const settledSearch = useSettled(search.trim());
  const settledPath = useSettled(path.trim());
  return (
    <Page
      title="Sessions"
      layout="fill"
      bar={
        <>
          <SearchBox
            ref={words}
            icon={Search}
            label={path ? "Search prompts" : "Search sessions"}
            value={search}
            onChange={(search) => replace({ search })}
          />
          <SearchBox
            icon={FileSearch}
            label="Path that a prompt touched"
            value={path}
            onChange={(path) => replace({ path })}
          />
        </>
      }
    >
      <div className={styles.scroll}>
        {settledPath ? (
          <TouchingList path={settledPath} search={settledSearch} />
        ) : (
          <SessionList search={settledSearch} />
        )}
      </div>
    </Page>
  );
}

function useSettled(value: string): string {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), typingRest);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

interface BoxProps {
  ref?: Ref<HTMLInputElement>;
  icon: LucideIcon;
  label: string;
  value: string;
  onChange: (value: string) => void;
}

function SearchBox({ ref, icon: Icon, label, value, onChange }: BoxProps): ReactNode {
  return (
    <div className={styles.search}>
      <Icon />
      <input
        ref={ref}
        type="search"
        aria-label={label}
        placeholder={label}
        autoCapitalize="none"
        spellCheck={false}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </div>
  );
}
