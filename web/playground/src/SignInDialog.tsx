import { type ReactNode, type SubmitEvent, useEffect, useId, useRef, useState } from "react";
import { signInWithPassword, signInWithToken } from "./account";
import { messageOf } from "./api";

/** Offers a password and a token as ways to sign in. `notice` says why the user is here. */
export function SignInDialog({ notice, onClose }: { notice: string | null; onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const title = useId();
  const close = () => dialog.current?.close();
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} className="sign-in" aria-labelledby={title} onClose={onClose}>
      <h2 id={title}>Sign in to Errand</h2>
      {notice && (
        <p role="alert" className="notice">
          {notice}
        </p>
      )}
      <Form
        button="Sign in with password"
        onDone={close}
        send={(field) =>
          signInWithPassword({
            email: field("email"),
            password: field("password"),
            workspace: field("workspace").trim() || undefined,
          })
        }
      >
        <label>
          Email
          <input name="email" inputMode="email" autoComplete="username" autoCapitalize="none" required />
        </label>
        <label>
          Password
          <input name="password" type="password" autoComplete="current-password" required />
        </label>
        <label>
          <span>
            Workspace <span className="quiet">(only if you are in several)</span>
          </span>
          <input name="workspace" autoCapitalize="none" />
        </label>
      </Form>
      <p className="or quiet">or</p>
      <Form button="Sign in with token" onDone={close} send={(field) => signInWithToken(field("token"))}>
        <label>
          Token
          <input name="token" type="password" autoComplete="off" required />
        </label>
        <p className="quiet">
          <code>errand up</code> keeps the admin's in the file <code>token</code> in its data folder.
        </p>
      </Form>
      <button type="button" className="close" aria-label="Close" onClick={close}>
        ×
      </button>
    </dialog>
  );
}

interface FormProps {
  button: string;
  send(field: (name: string) => string): Promise<void>;
  onDone(): void;
  children: ReactNode;
}

function Form({ button, send, onDone, children }: FormProps) {
  const [error, setError] = useState("");
  const [busy, setBusy] = useState(false);
  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const fields = new FormData(event.currentTarget);
    setError("");
    setBusy(true);
    send((name) => String(fields.get(name)))
      .then(onDone, (failure) => setError(messageOf(failure)))
      .finally(() => setBusy(false));
  }
  return (
    <form onSubmit={submit}>
      {children}
      {error && (
        <p role="alert" className="error">
          {error}
        </p>
      )}
      <button type="submit" className="primary" disabled={busy}>
        {button}
      </button>
    </form>
  );
}
