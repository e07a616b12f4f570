import "./account.css";
import { account } from "./account";
import { useStore } from "./store";

/** The top of the page: who is signed in, and the way to the console. */
export function AccountBar() {
  const viewer = useStore(account);
  return (
    <header className="bar">
      <h1>
        Errand <span className="quiet">playground</span>
      </h1>
      <p role="status" aria-label="Account" className="quiet">
        {viewer ? (
          <>
            <strong>{viewer.actor.name}</strong> · {viewer.role.toLowerCase()} in {viewer.workspace.name}
          </>
        ) : (
          "Not signed in"
        )}
      </p>
      <a href={viewer ? "/" : "/sign-in?next=/playground"}>{viewer ? "Console" : "Sign in"}</a>
    </header>
  );
}
