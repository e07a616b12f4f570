import { type ReactElement, type ReactNode, useState } from "react";
import { useAction } from "../api/action";
import { reasonFor } from "../api/errors";
import { SettingsChangePasswordDocument } from "../api/generated";
import { Field } from "../ui/Field";
import { toast } from "../ui/Toasts";
import { FormDialog } from "./FormDialog";

export function PasswordDialog({ email, onClose }: { email: string; onClose: () => void }): ReactNode {
  const change = useAction(SettingsChangePasswordDocument, { inline: true });
  const [typed, setTyped] = useState({ current: "", next: "", again: "" });
  const [differs, setDiffers] = useState(false);

  async function submit(): Promise<void> {
    setDiffers(typed.next !== typed.again);
    if (typed.next !== typed.again) return;
    if (!(await change.run({ current: typed.current || null, new: typed.next }))) return;
    toast("Your password is set.");
    onClose();
  }

  const input = (name: keyof typeof typed): ReactElement<{ id?: string }> => (
    <input
      type="password"
      autoComplete={name === "current" ? "current-password" : "new-password"}
      required={name !== "current"}
      value={typed[name]}
      onChange={(event) => setTyped({ ...typed, [name]: event.target.value })}
    />
  );
  return (
    <FormDialog
      title="Set your password"
      verb="Save"
      pending={change.pending}
      error={change.error}
      fields={["current", "new"]}
      onSubmit={submit}
      onClose={onClose}
    >
      <p className="muted">This signs you out on your other devices. Your API tokens keep working.</p>
      {/* A password manager files the password under this. */}
      <input hidden readOnly autoComplete="username" value={email} />
      <Field
        label="Current password"
        hint="Leave it empty if you have none yet."
        error={reasonFor(change.error, "current")}
      >
        {input("current")}
      </Field>
      <Field label="New password" hint="8 characters or more." error={reasonFor(change.error, "new")}>
        {input("next")}
      </Field>
      <Field label="New password again" error={differs ? "The two do not match." : undefined}>
        {input("again")}
      </Field>
    </FormDialog>
  );
}
