import type { ReactNode } from "react";

export default function SettingsPage(_: { tab?: string }): ReactNode {
  return null;
}
