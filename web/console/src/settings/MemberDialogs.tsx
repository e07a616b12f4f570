import { type ReactNode, useState } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import { reasonFor } from "../api/errors";
import {
  type Role,
  SettingsAddMemberDocument,
  type SettingsMemberFragment,
  SettingsRemoveMemberDocument,
  SettingsTokensDocument,
  SettingsUpdateMemberDocument,
} from "../api/generated";
import { useUncached } from "../api/pages";
import { Confirm } from "../ui/Dialog";
import { useDraft } from "../ui/draft";
import { Field, Switch } from "../ui/Field";
import { Choice } from "./Choice";
import { FormDialog } from "./FormDialog";
import { leave } from "./leave";
import { roles } from "./roles";
import styles from "./Settings.module.css";

export function InviteDialog({
  linking,
  onAdded,
  onClose,
}: {
  /** Whether the new member's link is being made. */
  linking: boolean;
  onAdded: (user: SettingsMemberFragment["user"]) => Promise<void>;
  onClose: () => void;
}): ReactNode {
  const add = useAction(SettingsAddMemberDocument, { inline: true });
  const draft = useDraft("invitation", { name: "", email: "", role: "MEMBER" as Role });
  const input = draft.value;

  async function submit(): Promise<void> {
    const added = await add.run({ input: { ...input, idempotencyKey: draft.key } });
    if (!added) return;
    await onAdded(added.addMember.member.user);
    draft.clear();
    onClose();
  }

  return (
    <FormDialog
      title="Invite a member"
      verb="Add and get a link"
      pending={add.pending || linking}
      error={add.error}
      fields={["name", "email"]}
      onSubmit={submit}
      onClose={onClose}
    >
      <Field label="Name" error={reasonFor(add.error, "name")}>
        <input
          required
          autoComplete="off"
          value={input.name}
          onChange={(event) => draft.set({ ...input, name: event.target.value })}
        />
      </Field>
      <Field label="Email" hint="Errand sends no mail: you pass the link on." error={reasonFor(add.error, "email")}>
        <input
          required
          type="email"
          autoComplete="off"
          value={input.email}
          onChange={(event) => draft.set({ ...input, email: event.target.value })}
        />
      </Field>
      <Choice label="Role" value={input.role} options={roles} onChange={(role) => draft.set({ ...input, role })} />
    </FormDialog>
  );
}

interface MemberDialogProps {
  member: SettingsMemberFragment;
  onChanged: () => Promise<void>;
  onClose: () => void;
}

export function RoleDialog({ member, onChanged, onClose }: MemberDialogProps): ReactNode {
  const isYou = useViewer().actor.id === member.user.id;
  const update = useAction(SettingsUpdateMemberDocument, { inline: true });
  const [role, setRole] = useState(member.role);

  async function submit(): Promise<void> {
    if (!(await update.run({ id: member.user.id, role }))) return;
    // The console reads the viewer's own rights once, as it loads.
    if (isYou) location.reload();
    else void onChanged();
    onClose();
  }

  return (
    <FormDialog
      title={isYou ? "Change your role" : `Change the role of ${member.user.name}`}
      verb="Save"
      pending={update.pending}
      error={update.error}
      onSubmit={submit}
      onClose={onClose}
    >
      <Choice label="Role" value={role} options={roles} onChange={setRole} />
      {isYou && <p className="muted">Only another admin can make you an admin again.</p>}
    </FormDialog>
  );
}

export function RemoveDialog({ member: { user }, onChanged, onClose }: MemberDialogProps): ReactNode {
  const isYou = useViewer().actor.id === user.id;
  const remove = useAction(SettingsRemoveMemberDocument);
  const { data } = useUncached(SettingsTokensDocument, {}, {});
  const botTokens = (data?.bots ?? []).flatMap(({ name: bot, tokens }) =>
    (tokens ?? []).filter(({ createdBy }) => createdBy.id === user.id).map((token) => ({ ...token, bot })),
  );
  const [revokeBotTokens, setRevokeBotTokens] = useState(false);

  async function confirm(): Promise<boolean> {
    if (!(await remove.run({ id: user.id, revokeBotTokens }))) return false;
    if (isYou) leave();
    else void onChanged();
    return true;
  }

  return (
    <Confirm
      title={`Remove ${isYou ? "yourself" : user.name}?`}
      verb="Remove"
      pending={remove.pending}
      disabled={!data}
      onConfirm={confirm}
      onClose={onClose}
    >
      {isYou
        ? "You are signed out at once, and your own tokens end. What you did stays in the history."
        : "They are signed out at once, and their own tokens end. What they did stays in the history."}
      {botTokens.length > 0 && (
        <>
          <p>{isYou ? "You" : "They"} made these tokens for bots, and may have kept a copy:</p>
          <ul className={styles.revoked} aria-label="Bots' tokens">
            {botTokens.map(({ id, name, bot }) => (
              <li key={id}>
                “{name}” of {bot}
              </li>
            ))}
          </ul>
          <p>Any that were made with one of {isYou ? "your" : "their"} own tokens end with it.</p>
          <Switch
            label="Revoke these too. Their runners stop."
            checked={revokeBotTokens}
            onChange={setRevokeBotTokens}
          />
        </>
      )}
    </Confirm>
  );
}
