import "./account.css";
import { useState } from "react";
import { account, notice, signOut } from "./account";
import { SignInDialog } from "./SignInDialog";
import { useStore } from "./store";

/** The top of the page: who is signed in, and the way in or out. */
export function AccountBar({ askToSignIn }: { askToSignIn: boolean }) {
  const viewer = useStore(account)?.viewer;
  const message = useStore(notice);
  const [signingIn, setSigningIn] = useState(askToSignIn);
  return (
    <>
      <header className="bar">
        <h1>
          Errand <span className="quiet">playground</span>
        </h1>
        <p role="status" aria-label="Account" className="quiet">
          {viewer ? (
            <>
              <strong>{viewer.actor.name}</strong> · {viewer.role?.toLowerCase() ?? "bot"} in {viewer.workspace.name}
            </>
          ) : (
            "Not signed in"
          )}
        </p>
        <button type="button" className={viewer ? "" : "primary"} onClick={viewer ? signOut : () => setSigningIn(true)}>
          {viewer ? "Sign out" : "Sign in"}
        </button>
      </header>
      {message && !signingIn && (
        <div className="bar notice">
          <p role="alert">{message}</p>
          <button type="button" onClick={() => notice.set(null)}>
            Dismiss
          </button>
        </div>
      )}
      {signingIn && <SignInDialog notice={message} onClose={() => setSigningIn(false)} />}
    </>
  );
}
