import type { ReactNode } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import { readOnce } from "../api/client";
import { reasonFor } from "../api/errors";
import type { SettingsMemberFragment } from "../api/generated";
import { SettingsMembersDocument, SettingsUpdateProfileDocument } from "../api/generated";
import { Clashes } from "../ui/Clashes";
import { useDraft } from "../ui/draft";
import type { Touched } from "../ui/edit";
import { differences, untouched, useEdit } from "../ui/edit";
import { Field } from "../ui/Field";
import { FormDialog } from "./FormDialog";

interface Props {
  user: SettingsMemberFragment["user"];

  onClose: () => void;
}

const valuesOf = ({ name, email }: Props["user"]): { name: string; email: string } => ({ name, email });

/** Changes the viewer's name or address or, for an admin, a member's. */
export function ProfileDialog({ user, onClose }: Props): ReactNode {
  const { actor, isAdmin } = useViewer();
  const update = useAction(SettingsUpdateProfileDocument, { inline: true });
  const draft = useDraft<Touched<ReturnType<typeof valuesOf>>>(`profile ${user.id}`, untouched);
  const edit = useEdit({
    draft,
    read: user,
    valuesOf,
    reread: async () =>
      (await readOnce(SettingsMembersDocument, {})).viewer.workspace.members?.find((each) => each.user.id === user.id)
        ?.user,
  });

  async function submit(): Promise<void> {
    // An admin's save also confirms the address, so it is always sent.
    const saved = await edit.save((fresh, values) =>
      update.run({
        userId: user.id,
        input: { ...(isAdmin ? values : differences(valuesOf(fresh), values)), ifRevision: fresh.revision },
      }),
    );
    if (saved) onClose();
  }

  return (
    <FormDialog
      title={user.id === actor.id ? "Your profile" : `The profile of ${user.name}`}
      verb="Save"
      pending={edit.pending}
      error={update.error}
      fields={["name", "email"]}
      onSubmit={submit}
      onCancel={draft.clear}
      onClose={onClose}
    >
      <Clashes edit={edit} />
      <Field label="Name" error={reasonFor(update.error, "name")}>
        <input required value={edit.values.name} onChange={({ target }) => edit.set({ name: target.value })} />
      </Field>
      <Field
        label="Email"
        hint={isAdmin ? "Saving it lets single sign-on go by this address." : "You sign in with it."}
        error={reasonFor(update.error, "email")}
      >
        <input
          required
          type="email"
          value={edit.values.email}
          onChange={({ target }) => edit.set({ email: target.value })}
        />
      </Field>
    </FormDialog>
  );
}
