import type { ReactNode } from "react";
import { Page } from "../ui/Page";
import { BotList } from "./BotList";

export default function BotsPage(): ReactNode {
  return (
    <Page title="Bots">
      <BotList />
    </Page>
  );
}
