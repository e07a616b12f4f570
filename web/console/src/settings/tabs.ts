export const settingsTabs = [
  { name: "account", label: "Account" },
  { name: "members", label: "Members" },
  { name: "bots", label: "Bots", forAdmins: true },
  { name: "rules", label: "Rules" },
  { name: "spending", label: "Spending" },
  { name: "tokens", label: "Tokens" },
  { name: "webhooks", label: "Webhooks", forAdmins: true },
  { name: "audit", label: "Audit log", forAdmins: true },
];
