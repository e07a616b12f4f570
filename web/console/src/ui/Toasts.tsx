import { Toast } from "@base-ui/react/toast";
import { CircleCheck, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";
import styles from "./Toasts.module.css";

const manager = Toast.createToastManager();

/** Briefly shows the result of an action. */
export function toast(description: string, type: "success" | "error" = "success"): void {
  const timeToRead = description.length * 80;
  manager.add({ description, type, timeout: Math.max(timeToRead, type === "error" ? 10_000 : 4000) });
}

export function Toasts(): ReactNode {
  return (
    <Toast.Provider toastManager={manager}>
      <Toast.Portal>
        <Toast.Viewport className={styles.viewport}>
          <List />
        </Toast.Viewport>
      </Toast.Portal>
    </Toast.Provider>
  );
}

function List(): ReactNode {
  return Toast.useToastManager().toasts.map((each) => (
    <Toast.Root
      key={each.id}
      toast={each}
      className={styles.toast}
      data-tone={each.type === "error" ? "red" : "green"}
      aria-label={each.type === "error" ? "Error" : "Done"}
    >
      {each.type === "error" ? <TriangleAlert /> : <CircleCheck />}
      <Toast.Description />
      <Toast.Close render={<Button variant="quiet" small icon={X} label="Dismiss" />} aria-hidden={false} />
    </Toast.Root>
  ));
}
