import { type ReactNode, type SubmitEvent, useEffect, useEffectEvent, useState } from "react";
import { useAction } from "../api/action";
import { fieldOf, messageOf } from "../api/errors";
import { LoginDocument, RedeemLinkDocument } from "../api/generated";
import { Button } from "../ui/Button";
import { Field, FormError } from "../ui/Field";
import icon from "../ui/icon.svg";
import { Loading } from "../ui/States";
import styles from "./SignIn.module.css";

/** Reloads the page, so that no data of the previous user stays in memory. */
function enter(): void {
  if (location.pathname !== "/sign-in") {
    location.reload();
    return;
  }
  const next = new URL(new URLSearchParams(location.search).get("next") ?? "/", location.origin);
  location.replace(next.origin === location.origin ? next.href : "/");
}

/** Signs in by the link in the address bar, or else by password. */
export function SignIn(): ReactNode {
  const login = useAction(LoginDocument, { inline: true });
  const redeem = useAction(RedeemLinkDocument, { inline: true });
  const error = login.error ?? redeem.error;
  const [needsWorkspace, setNeedsWorkspace] = useState(false);
  if (fieldOf(login.error) === "workspace" && !needsWorkspace) setNeedsWorkspace(true);

  const redeemLink = useEffectEvent(async () => {
    const code = new URLSearchParams(location.hash.slice(1)).get("code");
    if (!code) return;
    history.replaceState(null, "", location.pathname + location.search);
    if (await redeem.run({ code })) enter();
  });
  useEffect(() => {
    const onLink = (): void => void redeemLink();
    onLink();
    addEventListener("hashchange", onLink);
    return () => removeEventListener("hashchange", onLink);
  }, []);

  async function submit(event: SubmitEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const value = (name: string): string => String(form.get(name) ?? "");
    const input = { email: value("email"), password: value("password"), workspace: value("workspace") || null };
    if (await login.run({ input })) enter();
  }

  return (
    <main className={styles.page}>
      {redeem.pending ? (
        <Loading label="Signing you in" />
      ) : (
        <form className={styles.card} onSubmit={submit}>
          <img src={icon} alt="" width={40} height={40} />
          <h1>Sign in to Errand</h1>
          <Field label="Email">
            <input name="email" type="email" autoComplete="username" required />
          </Field>
          <Field label="Password">
            <input name="password" type="password" autoComplete="current-password" required />
          </Field>
          {needsWorkspace && (
            <Field label="Workspace">
              <input name="workspace" autoCapitalize="none" required />
            </Field>
          )}
          <FormError error={error ? new Error(messageOf(error, { signingIn: true })) : undefined} />
          <Button type="submit" variant="primary" pending={login.pending}>
            Sign in
          </Button>
          <p className="muted">
            No password yet? Open the link that <code>errand up</code> printed, or ask an admin for one.
          </p>
        </form>
      )}
    </main>
  );
}
