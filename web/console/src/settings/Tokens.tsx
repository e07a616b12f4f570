import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useViewer } from "../account/viewer";
import { SettingsTokensDocument } from "../api/generated";
import { useLive } from "../api/live";
import { Button } from "../ui/Button";
import { Section } from "../ui/Page";
import { Pending } from "../ui/States";
import { every, reread } from "./reread";
import { SecretDialog } from "./SecretDialog";
import { TokenDialog } from "./TokenDialog";
import { TokenList } from "./TokenList";

export function Tokens(): ReactNode {
  const { actor, isAdmin } = useViewer();
  const query = useLive(SettingsTokensDocument, {}, { every });
  const [creating, setCreating] = useState<"own" | "bot">();
  const [secret, setSecret] = useState<string>();
  const changed = (): Promise<void> => reread(query);
  if (!query.data) return <Pending query={query} />;

  const { viewer, bots } = query.data;
  const activeBots = bots.filter(({ archivedAt }) => !archivedAt);
  const others = (viewer.workspace.members ?? []).filter(({ user }) => user.id !== actor.id);
  return (
    <>
      <Section
        title="Your tokens"
        hint="For the command line and scripts. They can do all that you can, unless you narrow them."
        actions={
          <Button variant="primary" icon={Plus} onClick={() => setCreating("own")}>
            New token
          </Button>
        }
      >
        <TokenList label="Your tokens" tokens={viewer.tokens} none="You have no tokens." onRevoked={changed} />
      </Section>
      {isAdmin && (
        <>
          <Section
            title="Bots' tokens"
            hint="A runner or an agent connects with one."
            actions={
              activeBots.length > 0 && (
                <Button icon={Plus} onClick={() => setCreating("bot")}>
                  New bot token
                </Button>
              )
            }
          >
            <TokenList
              label="Bots' tokens"
              tokens={bots.flatMap(({ name, tokens }) => (tokens ?? []).map((token) => ({ ...token, owner: name })))}
              none="No bot has a token."
              onRevoked={changed}
            />
          </Section>
          <Section title="Members' tokens" hint="Members create their own. You can revoke them.">
            <TokenList
              label="Members' tokens"
              tokens={others.flatMap(({ user, tokens }) =>
                (tokens ?? []).map((token) => ({ ...token, owner: user.name })),
              )}
              none="No other member has a token."
              onRevoked={changed}
            />
          </Section>
        </>
      )}
      {creating && (
        <TokenDialog
          bots={activeBots}
          forBot={creating === "bot"}
          onCreated={(made) => {
            setSecret(made);
            void changed();
          }}
          onClose={() => setCreating(undefined)}
        />
      )}
      {secret && (
        <SecretDialog title="The new token" secret={secret} onClose={() => setSecret(undefined)}>
          <p>
            Put it in <code>ERRAND_TOKEN</code>, or send it to the API as a bearer token.
          </p>
        </SecretDialog>
      )}
    </>
  );
}
