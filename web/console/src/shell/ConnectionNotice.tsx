import { LogIn, WifiOff } from "lucide-react";
import type { MouseEvent, ReactNode } from "react";
import { useConnection } from "../api/feed";
import styles from "./Shell.module.css";

/**
 * Any page asks for a sign-in when it loads. A link to the current page would only scroll, if its URL has a fragment.
 */
function signInHere(event: MouseEvent): void {
  event.preventDefault();
  location.reload();
}

export function ConnectionNotice(): ReactNode {
  const connection = useConnection();
  return (
    <div role="status" aria-label="Connection">
      {connection === "lost" && (
        <p className={styles.connection}>
          <WifiOff />
          The connection is lost. This page will catch up when it is back.
        </p>
      )}
      {connection === "signed out" && (
        <p className={styles.connection}>
          <LogIn />
          You have been signed out.{" "}
          <a href="/sign-in" onClick={signInHere}>
            Sign in again
          </a>
        </p>
      )}
    </div>
  );
}
