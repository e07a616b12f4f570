import { EyeOff } from "lucide-react";
import type { ReactNode } from "react";
import { Notice } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Copyable } from "../ui/Copyable";
import { Buttons, Dialog } from "../ui/Dialog";

/** Shows a secret that the server returns only once. */
export function SecretDialog({
  title,
  secret,
  onClose,
  children,
}: {
  title: string;
  secret: string;
  onClose: () => void;
  children: ReactNode;
}): ReactNode {
  return (
    <Dialog title={title} staysOpen onClose={onClose}>
      {children}
      <Copyable text={secret} />
      <Notice tone="amber" icon={EyeOff}>
        Copy it now. It will not be shown again.
      </Notice>
      <Buttons>
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </Buttons>
    </Dialog>
  );
}
