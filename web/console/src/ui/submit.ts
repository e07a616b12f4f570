/** On Ctrl+Enter or ⌘+Enter anywhere in a form, submits it by its highlighted button. */
export function submitOnEnter(event: KeyboardEvent): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
  const form = event.target instanceof Element && !event.target.closest("a") && event.target.closest("form");
  if (!form) return;
  event.preventDefault();
  event.stopPropagation(); // No field may submit it a second time.
  const buttons = [...form.querySelectorAll<HTMLButtonElement>("button[type=submit]")];
  const button = buttons.find((each) => each.dataset.variant === "primary") ?? buttons[0];
  if (!button?.disabled) form.requestSubmit(button);
}
