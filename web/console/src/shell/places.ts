import { Bot, ChartColumn, Inbox, ListChecks, MessagesSquare, Settings, Sunrise } from "lucide-react";

export const places = [
  { to: "/inbox", label: "Inbox", icon: Inbox, key: "i" },
  { to: "/report", label: "Report", icon: Sunrise, key: "r" },
  { to: "/tasks", label: "Tasks", icon: ListChecks, key: "t" },
  { to: "/sessions", label: "Sessions", icon: MessagesSquare, key: "s" },
  { to: "/bots", label: "Bots", icon: Bot, key: "b" },
  { to: "/usage", label: "Usage", icon: ChartColumn, key: "u" },
  { to: "/settings", label: "Settings", icon: Settings, key: "," },
];
