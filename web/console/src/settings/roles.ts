import type { Role } from "../api/generated";

export const roles: Record<Role, { label: string; hint: string }> = {
  VIEWER: { label: "Viewer", hint: "Reads tasks, sessions and usage." },
  MEMBER: { label: "Member", hint: "Also creates and controls tasks, and answers questions." },
  ADMIN: { label: "Admin", hint: "Also manages members, bots, rules, tokens and webhooks." },
};
