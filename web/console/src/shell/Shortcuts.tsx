import type { ReactNode } from "react";
import { Dialog } from "../ui/Dialog";
import { places } from "./places";
import styles from "./Shell.module.css";

const shortcuts = [
  ["Go to any page, task or action", "Ctrl k"],
  ["New task", "c"],
  ["Search", "/"],
  ["Next and previous task or session", "j k"],
  ["In a diff: go to its lines, and comment on one", "Enter"],
  ["In a diff: other lines, and their prompts", "↑ ↓ ← →"],
  ["Close the panel", "Esc"],
  ["Send or save", "Ctrl Enter"],
  ...places.map((place) => [`Go to ${place.label}`, `g ${place.key}`]),
];

export function Shortcuts({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className={styles.shortcuts}>
        {shortcuts.map(([what, keys]) => (
          <div key={what}>
            <dt>{what}</dt>
            <dd>
              {keys?.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
