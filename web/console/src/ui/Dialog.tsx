import { Dialog as Base } from "@base-ui/react/dialog";
import clsx from "clsx";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";
import styles from "./Dialog.module.css";

interface DialogProps {
  title: string;
  wide?: boolean;
  /** Whether a click outside is ignored, for what could not be shown again. */
  staysOpen?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, wide, staysOpen, onClose, children }: DialogProps): ReactNode {
  return (
    <Base.Root open disablePointerDismissal={staysOpen} onOpenChange={(open) => open || onClose()}>
      <Base.Portal>
        <Base.Backdrop className={styles.backdrop} />
        <Base.Popup className={clsx(styles.popup, wide && styles.wide)}>
          <Base.Title className={styles.title}>{title}</Base.Title>
          <div className={styles.body}>{children}</div>
          <Base.Close render={<Button className={styles.close} variant="quiet" small icon={X} label="Close" />} />
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}

/** The row of buttons at the end of a dialog or a form. */
export function Buttons({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.buttons}>{children}</div>;
}

/** Asks for confirmation of an irreversible action. It closes once onConfirm returns a result. */
export function Confirm({
  title,
  verb,
  pending,
  disabled,
  onConfirm,
  onClose,
  children,
}: DialogProps & { verb: string; pending: boolean; disabled?: boolean; onConfirm: () => Promise<unknown> }): ReactNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <div>{children}</div>
      <Buttons>
        <Button onClick={onClose}>Cancel</Button>
        <Button
          variant="danger"
          pending={pending}
          disabled={disabled}
          onClick={async () => (await onConfirm()) && onClose()}
        >
          {verb}
        </Button>
      </Buttons>
    </Dialog>
  );
}
