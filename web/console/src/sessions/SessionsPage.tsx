import { FileSearch } from "lucide-react";
import type { ReactNode } from "react";
import { useAddress } from "../ui/address";
import { stepThroughResults } from "../ui/focus";
import { useHotkeys } from "../ui/hotkey";
import { Page } from "../ui/Page";
import { SearchBox } from "../ui/SearchBox";
import { SessionList, TouchingList } from "./Lists";
import styles from "./SessionsPage.module.css";

export default function SessionsPage(): ReactNode {
  const { params, replace } = useAddress();
  const [search, path] = [params.get("search") ?? "", params.get("path") ?? ""];
  useHotkeys({ j: () => stepThroughResults(1), k: () => stepThroughResults(-1) });
  return (
    <Page
      title="Sessions"
      layout="fill"
      bar={
        <>
          <SearchBox
            className={styles.search}
            hotkey="/"
            label={path ? "Search prompts" : "Search sessions"}
            value={search}
            onChange={(search) => replace({ search })}
          />
          <SearchBox
            className={styles.search}
            icon={FileSearch}
            label="Path that a prompt touched"
            value={path}
            onChange={(path) => replace({ path })}
          />
        </>
      }
    >
      <div className={styles.scroll} data-results>
        {path.trim() ? (
          <TouchingList path={path.trim()} search={search.trim()} />
        ) : (
          <SessionList search={search.trim()} />
        )}
      </div>
    </Page>
  );
}
