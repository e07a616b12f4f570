import { type ReactNode, useState } from "react";
import { useAction } from "../api/action";
import { SettingsRevokeTokenDocument, type SettingsTokenFragment } from "../api/generated";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { count } from "../ui/format";
import { Rows } from "../ui/Page";
import { Time, useNow } from "../ui/Time";
import styles from "./Settings.module.css";

type Token = SettingsTokenFragment & { owner?: string };

const nameOf = ({ name, owner }: Token): string => (owner ? `${name} of ${owner}` : name);

/** Names the token that another was made with. It may be in another list, as a bot's is made with an admin's. */
function parentOf({ parentId }: Token, tokens: Token[]): string {
  const parent = tokens.find(({ id }) => id === parentId);
  return parent ? `“${parent.name}”` : "an admin's token";
}

export function TokenList({
  label,
  tokens,
  none,
  onRevoked,
}: {
  label: string;
  tokens: Token[];
  /** What to say when there are no tokens. */
  none: string;
  onRevoked: () => Promise<void>;
}): ReactNode {
  const revoke = useAction(SettingsRevokeTokenDocument);
  const [doomed, setDoomed] = useState<Token>();
  const now = useNow(60_000);

  async function confirm({ id }: Token): Promise<boolean> {
    const revoked = await revoke.run({ id });
    void onRevoked();
    return Boolean(revoked);
  }

  return (
    <>
      {tokens.length === 0 ? (
        <p className={styles.none}>{none}</p>
      ) : (
        <Rows label={label}>
          {tokens.map((token) => (
            <li key={token.id}>
              <div>
                <p className={styles.title}>
                  <span className="truncate">{token.name}</span>
                  {token.owner && <Badge>{token.owner}</Badge>}
                  {token.expiresAt && Date.parse(token.expiresAt) <= now && <Badge tone="red">Expired</Badge>}
                </p>
                <p className={styles.facts}>
                  <span>
                    Created <Time at={token.createdAt} />
                  </span>
                  <span>
                    {token.lastUsedAt ? (
                      <>
                        Last used <Time at={token.lastUsedAt} />
                      </>
                    ) : (
                      "Never used"
                    )}
                  </span>
                  <span>
                    {token.expiresAt ? (
                      <>
                        Valid until <Time at={token.expiresAt} />
                      </>
                    ) : (
                      "No expiry"
                    )}
                  </span>
                  {token.readOnly && <span>Read only</span>}
                  {token.botIds && <span>Only {count(token.botIds.length, "bot")}</span>}
                  {token.projects && <span>Only in {token.projects.join(", ")}</span>}
                  {token.parentId && <span>Ends with {parentOf(token, tokens)}, which made it</span>}
                </p>
              </div>
              <Button small aria-label={`Revoke ${nameOf(token)}`} onClick={() => setDoomed(token)}>
                Revoke
              </Button>
            </li>
          ))}
        </Rows>
      )}
      {doomed && (
        <Confirm
          title="Revoke this token?"
          verb="Revoke"
          pending={revoke.pending}
          onConfirm={() => confirm(doomed)}
          onClose={() => setDoomed(undefined)}
        >
          Whatever uses <strong>{doomed.name}</strong> {doomed.owner && `(${doomed.owner}) `}loses its access at once.
          So does every token, link and sign-in that was obtained with it.
        </Confirm>
      )}
    </>
  );
}
