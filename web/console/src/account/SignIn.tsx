import { useQuery } from "@apollo/client/react";
import { KeyRound } from "lucide-react";
import { type ReactNode, type SubmitEvent, useEffect, useEffectEvent, useState } from "react";
import { useAction } from "../api/action";
import { readOnce } from "../api/client";
import { codeOf, fieldOf, messageOf } from "../api/errors";
import type { SignInLinkTargetQuery } from "../api/generated";
import {
  LoginDocument,
  RedeemLinkDocument,
  SignInLinkTargetDocument,
  SignInOptionsDocument,
  ViewerDocument,
} from "../api/generated";
import { Button, ButtonLink } from "../ui/Button";
import { Field, FormError } from "../ui/Field";
import icon from "../ui/icon.svg";
import { Loading } from "../ui/States";
import styles from "./SignIn.module.css";

/** Where a person was going when they left for single sign-on. */
const returnKey = "errand return";

/** Reloads the page, so that no data of the previous user stays in memory. */
function enter(to?: string): void {
  if (location.pathname !== "/sign-in") {
    location.reload();
    return;
  }
  const wanted = to ?? new URLSearchParams(location.search).get("next") ?? sessionStorage.getItem(returnKey);
  sessionStorage.removeItem(returnKey);
  const next = new URL(wanted ?? "/", location.origin);
  location.replace(next.origin === location.origin ? next.href : "/");
}

/** A link that waits for a person's word, because they are signed in as somebody else. */
interface Switch {
  code: string;
  from: string;
  to: NonNullable<SignInLinkTargetQuery["signInLink"]>;
}

/** Signs in by the link in the address bar, or else by password or single sign-on. */
export function SignIn(): ReactNode {
  const login = useAction(LoginDocument, { inline: true });
  const redeem = useAction(RedeemLinkDocument, { inline: true });
  const singleSignOnUrl = useQuery(SignInOptionsDocument).data?.singleSignOnUrl;
  const [failure, setFailure] = useState<unknown>();
  const [switching, setSwitching] = useState<Switch>();
  const [reading, setReading] = useState(false);
  const error = login.error ?? redeem.error ?? failure;
  const [needsWorkspace, setNeedsWorkspace] = useState(false);
  if (fieldOf(login.error) === "workspace" && !needsWorkspace) setNeedsWorkspace(true);

  async function redeemCode(code: string, resetsPassword?: boolean): Promise<void> {
    setSwitching(undefined);
    if (await redeem.run({ code })) enter(resetsPassword ? "/settings/account?password" : undefined);
  }

  const redeemLink = useEffectEvent(async () => {
    const given = new URLSearchParams(location.hash.slice(1));
    const code = given.get("code");
    if (given.has("error")) setFailure(new Error(`Single sign-on failed: ${given.get("error")}.`));
    if (code || given.has("error")) history.replaceState(null, "", location.pathname + location.search);
    if (!code) return;
    setReading(true);
    try {
      const { signInLink: to } = await readOnce(SignInLinkTargetDocument, { code });
      const present = await readOnce(ViewerDocument, {}).catch((refusal) =>
        codeOf(refusal) === "UNAUTHENTICATED" ? null : Promise.reject(refusal),
      );
      if (to && present && present.viewer.actor.id !== to.userId)
        setSwitching({ code, to, from: present.viewer.actor.name });
      else await redeemCode(code, to?.resetsPassword);
    } catch (refusal) {
      setFailure(refusal);
    }
    setReading(false);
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
      {reading || redeem.pending ? (
        <Loading label="Signing you in" />
      ) : switching ? (
        <div className={styles.card}>
          <img src={icon} alt="" width={40} height={40} />
          <h1>Sign in as {switching.to.name}?</h1>
          <p>
            You are signed in as {switching.from}. This link is for {switching.to.email} in {switching.to.workspaceName}
            , and works only once.
          </p>
          <Button variant="primary" onClick={() => enter()}>
            Stay signed in as {switching.from}
          </Button>
          <Button onClick={() => redeemCode(switching.code, switching.to.resetsPassword)}>Use the link</Button>
        </div>
      ) : (
        <form className={styles.card} onSubmit={submit}>
          <img src={icon} alt="" width={40} height={40} />
          <h1>Sign in to Errand</h1>
          {singleSignOnUrl && (
            <ButtonLink
              href={singleSignOnUrl}
              icon={KeyRound}
              onClick={() => location.pathname === "/sign-in" || sessionStorage.setItem(returnKey, location.href)}
            >
              Use single sign-on
            </ButtonLink>
          )}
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
            No password yet, or forgotten it? Open the link that <code>errand up</code> printed, or ask an admin for
            one.
          </p>
        </form>
      )}
    </main>
  );
}
