import type { KeyboardEvent, ReactNode } from "react";
import { useEffect, useId, useState } from "react";
import { useLocation } from "wouter";
import { useViewer } from "../account/viewer";
import { PaletteDocument } from "../api/generated";
import { useLive } from "../api/live";
import { settingsTabs } from "../settings/tabs";
import { Dialog } from "../ui/Dialog";
import { toast } from "../ui/Toasts";
import type { Control } from "./controls";
import { press, pressOnceShown } from "./controls";
import styles from "./Palette.module.css";
import { places } from "./places";
import { applyTheme } from "./theme";

interface Command {
  name: string;
  note: string;
  run: () => void;
}

/** The actions that open a form on another page, by that page and the name of its button. */
const forms = [
  { name: "Invite a member", to: "/settings/members", button: "Invite", forAdmins: true },
  { name: "New bot", to: "/bots", button: "New bot", forAdmins: true },
  { name: "New rule", to: "/settings/rules", button: "New rule", forAdmins: true },
  { name: "New webhook", to: "/settings/webhooks", button: "New webhook", forAdmins: true },
  { name: "New token", to: "/settings/tokens", button: "New token" },
  { name: "Change your name or email", to: "/settings/account", button: "Edit profile" },
  { name: "Sign out", to: "/settings/account", button: "Sign out" },
  { name: "Set your password", to: "/settings/account", button: "Set password" },
];

const mostShown = 50;

/** Whether the typed words begin with a control's verb, and are not just the name of what it acts on. */
function isAskedFor(name: string, subject: string, words: string[]): boolean {
  const typed = words.join(" ");
  return typed === "" || (name.toLowerCase().startsWith(words[0] ?? "") && !subject.toLowerCase().includes(typed));
}

function useCommands(controls: Control[], search: string): Command[] {
  const [, go] = useLocation();
  const { canAct, isAdmin } = useViewer();
  const found = useLive(PaletteDocument, { search });
  const { bots = [], tasks } = found.data ?? found.previous ?? {};
  const mayUse = ({ forAdmins }: { name: string; forAdmins?: boolean }): boolean => isAdmin || !forAdmins;
  const page = (name: string, to: string, note = "Page"): Command => ({ name, note, run: () => go(to) });
  const words = search.toLowerCase().split(/\s+/);

  const known: Command[] = [
    ...places.map(({ label, to }) => page(label, to)),
    ...(canAct ? [page("New task", "/tasks/new", "Action"), page("Your phone", "/settings/account", "Settings")] : []),
    page("Daily cap", "/settings/spending", "Settings"),
    ...(/^task_\w+$/.test(search) ? [page(search, `/tasks/${search}`, "Task")] : []),
    page("Failed tasks", "/tasks?status=failed"),
    ...settingsTabs.filter(mayUse).map(({ name, label }) => page(label, `/settings/${name}`, "Settings")),
    ...forms.filter(mayUse).map(({ name, to, button }) => ({
      name,
      note: "Action",
      run: () => {
        go(to);
        void pressOnceShown(button);
      },
    })),
    ...(["light", "dark", "system"] as const).map((theme) => ({
      name: `Use the ${theme} theme`,
      note: "Action",
      run: () => applyTheme(theme),
    })),
    // A task's name alone must open it, and not press the first button on its card.
    ...controls
      .filter(({ name, subject }) => isAskedFor(name, subject, words))
      .map((control) => ({
        name: control.name,
        note: control.subject || "This page",
        run: () => void (press(control) || toast("The page has changed, so nothing was done.", "error")),
      })),
    ...bots.map(({ id, name }) => page(name, `/bots/${id}`, "Bot")),
  ];
  const matching = known.filter(({ name, note }) =>
    words.every((word) => `${name} ${note}`.toLowerCase().includes(word)),
  );
  // The tasks go last, so that their late arrival moves nothing that is already chosen.
  const matchingTasks = found.data ? (tasks?.nodes ?? []) : [];
  return [
    ...matching.slice(0, mostShown),
    ...matchingTasks.map(({ id, title }) => page(title, `/tasks/${id}`, "Task")),
  ];
}

/** Finds any page, task or action by a few letters. */
export default function Palette({ controls, onClose }: { controls: Control[]; onClose: () => void }): ReactNode {
  const [typed, setTyped] = useState("");
  const [index, setIndex] = useState(0);
  const listId = useId();
  const commands = useCommands(controls, typed.trim());
  const chosen = Math.min(index, commands.length - 1);
  useEffect(() => void document.getElementById(`${listId}-${chosen}`)?.scrollIntoView({ block: "nearest" }));

  function choose(command: Command | undefined): void {
    if (!command) return;
    onClose();
    setTimeout(command.run); // The page is inert until the dialog has gone.
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.nativeEvent.isComposing || (!step && event.key !== "Enter")) return;
    event.preventDefault();
    if (step) setIndex((chosen + step + commands.length) % Math.max(commands.length, 1));
    else choose(commands[chosen]);
  }

  return (
    <Dialog title="Go to, or do" onClose={onClose}>
      <input
        role="combobox"
        aria-label="Command"
        aria-expanded={commands.length > 0}
        aria-controls={listId}
        aria-activedescendant={commands.length > 0 ? `${listId}-${chosen}` : undefined}
        placeholder="A page, a task or an action"
        autoComplete="off"
        maxLength={200}
        value={typed}
        onChange={({ target }) => {
          setTyped(target.value);
          setIndex(0);
        }}
        onKeyDown={onKeyDown}
      />
      <div id={listId} role="listbox" aria-label="Commands" className={styles.list} hidden={commands.length === 0}>
        {commands.map((command, at) => (
          <button
            key={at}
            id={`${listId}-${at}`}
            type="button"
            role="option"
            aria-selected={at === chosen}
            onClick={() => choose(command)}
          >
            <span className="truncate">{command.name}</span> <span className="muted truncate">{command.note}</span>
          </button>
        ))}
      </div>
      {commands.length === 0 && <p className="muted">Nothing matches.</p>}
    </Dialog>
  );
}
