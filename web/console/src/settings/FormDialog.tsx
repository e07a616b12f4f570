import type { ReactNode } from "react";
import { fieldOf, messageOf } from "../api/errors";
import { Button } from "../ui/Button";
import { Buttons, Dialog } from "../ui/Dialog";
import { FormError } from "../ui/Field";

/** Returns the server's reason if it is about this field. */
export function reasonFor(field: string, error: unknown): string | undefined {
  return fieldOf(error) === field ? messageOf(error, { besideField: true }) : undefined;
}

interface FormDialogProps {
  title: string;
  verb: string;
  pending: boolean;
  error: unknown;
  /** The fields that show their own error. Any other error is shown above the buttons. */
  fields?: string[];
  onSubmit: () => unknown;
  onClose: () => void;
  children: ReactNode;
}

export function FormDialog(props: FormDialogProps): ReactNode {
  const { title, verb, pending, error, fields = [], onSubmit, onClose, children } = props;
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!pending) onSubmit();
        }}
      >
        {children}
        {!fields.some((field) => field === fieldOf(error)) && <FormError error={error} />}
        <Buttons>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" pending={pending}>
            {verb}
          </Button>
        </Buttons>
      </form>
    </Dialog>
  );
}
