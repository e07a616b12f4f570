import type { ReactNode } from "react";
import { isAboutAny } from "../api/errors";
import { Button } from "../ui/Button";
import { Buttons, Dialog } from "../ui/Dialog";
import { FormError } from "../ui/Field";

interface FormDialogProps {
  title: string;
  verb: string;
  pending: boolean;
  error: unknown;
  /** The fields that show their own error. Any other error is shown above the buttons. */
  fields?: string[];
  onSubmit: () => unknown;
  /** Discards an edit. Closing the dialog in any other way keeps it. */
  onCancel?: () => void;
  onClose: () => void;
  children: ReactNode;
}

export function FormDialog(props: FormDialogProps): ReactNode {
  const { title, verb, pending, error, fields = [], onSubmit, onCancel, onClose, children } = props;
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation(); // The dialog may have been opened from inside another form.
          if (!pending) onSubmit();
        }}
      >
        {children}
        {!isAboutAny(error, fields) && <FormError error={error} />}
        <Buttons>
          <Button
            onClick={() => {
              onCancel?.();
              onClose();
            }}
          >
            Cancel
          </Button>
          <Button type="submit" variant="primary" pending={pending}>
            {verb}
          </Button>
        </Buttons>
      </form>
    </Dialog>
  );
}
