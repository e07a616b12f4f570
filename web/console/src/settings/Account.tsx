import { Code, Link2, LogOut, Pencil, Scale } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import { codeOf } from "../api/errors";
import { LogoutDocument } from "../api/generated";
import { applyTheme, currentTheme, type Theme } from "../shell/theme";
import { useAddress } from "../ui/address";
import { Badge } from "../ui/Badge";
import { Button, ButtonLink } from "../ui/Button";
import { FormError, Segments } from "../ui/Field";
import { Rows, Section } from "../ui/Page";
import { leave } from "./leave";
import { PasswordDialog } from "./PasswordDialog";
import { Person } from "./Person";
import { Phone } from "./Phone";
import { ProfileDialog } from "./ProfileDialog";
import { roles } from "./roles";
import styles from "./Settings.module.css";
import { useSignInLink } from "./signInLink";

const themes: Record<Theme, string> = { system: "System", light: "Light", dark: "Dark" };

export function Account(): ReactNode {
  const { actor, role, workspace, canAct } = useViewer();
  const { params, replace } = useAddress();
  const [editsProfile, setEditsProfile] = useState(false);
  const email = "email" in actor ? actor.email : "";
  const [theme, setTheme] = useState(currentTheme);
  // A link that has removed the password leads here.
  const [changesPassword, setChangesPassword] = useState(params.has("password"));
  const link = useSignInLink();
  return (
    <>
      <Section title="You" hint={`In the workspace ${workspace.name} (${workspace.slug}).`}>
        <Rows label="Profile">
          <li>
            <Person name={actor.name} email={email} />
            {role && <Badge>{roles[role].label}</Badge>}
            <Button variant="quiet" icon={Pencil} label="Edit profile" onClick={() => setEditsProfile(true)} />
          </li>
          <Setting name="Theme" hint="For this browser.">
            <Segments
              label="Theme"
              value={theme}
              options={themes}
              onChange={(next) => {
                applyTheme(next);
                setTheme(next);
              }}
            />
          </Setting>
        </Rows>
      </Section>
      {canAct && <Phone />}
      <Section title="Signing in">
        <Rows label="Signing in">
          <Setting name="Password" hint="Set one, or change it, to sign in without a link.">
            <Button onClick={() => setChangesPassword(true)}>Set password</Button>
          </Setting>
          <Setting name="Another device" hint="A link that signs you in once.">
            <Button icon={Link2} pending={link.pending} onClick={() => link.show()}>
              Get a link
            </Button>
          </Setting>
          <SignOut />
        </Rows>
      </Section>
      <div className={styles.links}>
        <ButtonLink variant="quiet" icon={Code} href="/playground">
          API playground
        </ButtonLink>
        <ButtonLink variant="quiet" icon={Scale} href="/licenses.txt">
          Licenses
        </ButtonLink>
      </div>
      {changesPassword && (
        <PasswordDialog
          email={email}
          onClose={() => {
            setChangesPassword(false);
            replace({ password: null });
          }}
        />
      )}
      {editsProfile && "email" in actor && <ProfileDialog user={actor} onClose={() => setEditsProfile(false)} />}
      {link.dialog}
    </>
  );
}

function SignOut(): ReactNode {
  const logout = useAction(LogoutDocument, { inline: true });
  // If the sign-in has already ended, only the drafts remain to be cleared.
  const hadEnded = codeOf(logout.error) === "UNAUTHENTICATED";
  useEffect(() => {
    if (hadEnded) leave();
  }, [hadEnded]);
  return (
    <Setting name="This browser" hint="Signing out also discards your drafts.">
      <Button icon={LogOut} pending={logout.pending} onClick={async () => (await logout.run({})) && leave()}>
        Sign out
      </Button>
      {Boolean(logout.error) && !hadEnded && (
        <div className={styles.below}>
          <FormError error={logout.error} />
        </div>
      )}
    </Setting>
  );
}

function Setting({ name, hint, children }: { name: string; hint: string; children: ReactNode }): ReactNode {
  return (
    <li>
      <div>
        <p className={styles.name}>{name}</p>
        <p className="muted">{hint}</p>
      </div>
      {children}
    </li>
  );
}
