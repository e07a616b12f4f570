import { type FormEvent, type ReactNode, useState } from "react";
import { Button } from "../ui/Button";
import { Buttons, Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import styles from "./DiffView.module.css";

interface Props {
  excludes: string[];
  onChange: (excludes: string[]) => void;
  onClose: () => void;
}

export function ExcludesDialog({ excludes, onChange, onClose }: Props): ReactNode {
  const [text, setText] = useState(excludes.join("\n"));
  function apply(event: FormEvent): void {
    event.preventDefault();
    onChange(text.split("\n").filter((line) => line.trim() !== ""));
    onClose();
  }
  return (
    <Dialog title="Exclude files" onClose={onClose}>
      <form className={styles.excludes} onSubmit={apply}>
        <Field
          label="Patterns"
          hint="One on each line, as in .gitignore. They also apply to the patch that you download."
        >
          <textarea
            rows={5}
            value={text}
            placeholder={"*.lock\ndist/\n!dist/index.html"}
            spellCheck={false}
            autoCapitalize="none"
            onChange={(event) => setText(event.target.value)}
            onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && apply(event)}
          />
        </Field>
        <Buttons>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary">
            Apply
          </Button>
        </Buttons>
      </form>
    </Dialog>
  );
}
