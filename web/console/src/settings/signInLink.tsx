import { type ReactNode, useState } from "react";
import { useAction } from "../api/action";
import { SettingsCreateLinkDocument } from "../api/generated";
import { Time } from "../ui/Time";
import { SecretDialog } from "./SecretDialog";

interface Person {
  id: string;
  name: string;
}

const loopback = /^https?:\/\/(localhost|127(\.\d+){3}|\[::1\])[:/]/;

/** Makes a sign-in link, for a member or else for the viewer, and gives the dialog that shows it. */
export function useSignInLink(): {
  show: (person?: Person, resetsPassword?: boolean) => Promise<void>;
  pending: boolean;
  dialog: ReactNode;
} {
  const create = useAction(SettingsCreateLinkDocument);
  const [link, setLink] = useState<{ url: string; expiresAt: string; person?: Person; resetsPassword: boolean }>();

  async function show(person?: Person, resetsPassword = false): Promise<void> {
    const made = await create.run({ userId: person?.id, resetsPassword });
    if (made) setLink({ ...made.createSignInLink, person, resetsPassword });
  }

  const dialog = link && (
    <SecretDialog
      title={link.person ? `Sign-in link for ${link.person.name}` : "Your sign-in link"}
      secret={link.url}
      onClose={() => setLink(undefined)}
    >
      <p>
        Whoever opens it is signed in as {link.person?.name ?? "you"}. It works once, until <Time at={link.expiresAt} />
        . Any earlier link no longer does.
        {link.resetsPassword && " Opening it removes their password, and asks them for a new one."}
      </p>
      {loopback.test(link.url) && (
        <p className="muted">
          This address opens only on the server's own computer. For other devices, put a proxy in front and set{" "}
          <code className="truncate">--public-url</code>.
        </p>
      )}
    </SecretDialog>
  );
  return { show, pending: create.pending, dialog };
}
