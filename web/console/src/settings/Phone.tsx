import { QrCode, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useState } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import { reasonFor } from "../api/errors";
import { SettingsConnectPhoneDocument, SettingsDisconnectPhoneDocument, SettingsPhoneDocument } from "../api/generated";
import { useLive } from "../api/live";
import { Notice } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Copyable } from "../ui/Copyable";
import { Buttons, Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Rows, Section } from "../ui/Page";
import { FormDialog } from "./FormDialog";
import { every, reread } from "./reread";
import styles from "./Settings.module.css";

/** Connects the viewer's phone, through an ntfy topic of their own. */
export function Phone(): ReactNode {
  const query = useLive(SettingsPhoneDocument, {}, { every });
  const disconnect = useAction(SettingsDisconnectPhoneDocument);
  const [connecting, setConnecting] = useState(false);
  const phone = query.data?.viewer.phone;
  return (
    <Section
      title="Your phone"
      hint="Questions arrive in the ntfy app, with buttons that answer them. No public URL is needed."
    >
      <Rows label="Your phone">
        <li>
          <div>
            <p className={styles.name}>{phone ? "Connected" : "Not connected"}</p>
            {phone && <p className="muted truncate">{phone.url}</p>}
          </div>
          {phone && (
            <Button pending={disconnect.pending} onClick={async () => (await disconnect.run({})) && reread(query)}>
              Disconnect
            </Button>
          )}
          <Button icon={QrCode} onClick={() => setConnecting(true)}>
            {phone ? "Show the QR code" : "Connect a phone"}
          </Button>
          {phone?.lastError && (
            <div className={styles.below}>
              <Notice tone="red" icon={TriangleAlert}>
                The last delivery failed: {phone.lastError}
              </Notice>
            </div>
          )}
        </li>
      </Rows>
      {connecting && <ConnectDialog onConnected={() => reread(query)} onClose={() => setConnecting(false)} />}
    </Section>
  );
}

function ConnectDialog({ onConnected, onClose }: { onConnected: () => unknown; onClose: () => void }): ReactNode {
  const { isAdmin } = useViewer();
  const connect = useAction(SettingsConnectPhoneDocument, { inline: true });
  const [server, setServer] = useState("");
  const [topic, setTopic] = useState<{ url: string; qrCode: string }>();

  async function submit(): Promise<void> {
    setTopic((await connect.run({ server: server.trim() || null }))?.connectPhone);
    onConnected();
  }

  if (topic) {
    return (
      <Dialog title="Scan this with your phone" staysOpen onClose={onClose}>
        <img className={styles.code} src={topic.qrCode} alt="The topic's address, as a QR code" />
        <p>Or subscribe to this topic in the ntfy app. Keep it to yourself: whoever has it can answer as you.</p>
        <Copyable text={topic.url} />
        <Buttons>
          <Button variant="primary" onClick={onClose}>
            Done
          </Button>
        </Buttons>
      </Dialog>
    );
  }
  return (
    <FormDialog
      title="Connect a phone"
      verb="Get the QR code"
      pending={connect.pending}
      error={connect.error}
      fields={["server"]}
      onSubmit={submit}
      onClose={onClose}
    >
      <p>
        Notifications go through the ntfy server that this workspace already uses, or else through the public ntfy.sh.
        That server sees your tasks' titles and questions.
      </p>
      {isAdmin && (
        <Field label="ntfy server" hint="Optional. Members then use it too." error={reasonFor(connect.error, "server")}>
          <input
            inputMode="url"
            autoCapitalize="none"
            spellCheck={false}
            placeholder="https://ntfy.example.com"
            value={server}
            onChange={({ target }) => setServer(target.value)}
          />
        </Field>
      )}
    </FormDialog>
  );
}
