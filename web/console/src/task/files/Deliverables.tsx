import type { ReactNode } from "react";
import { client } from "../../api/client";
import { PanelDeliverablesDocument } from "../../api/generated";
import { Section } from "../../ui/Page";
import { useEvery } from "../every";
import { More } from "../More";
import { usePaged } from "../paged";
import { Files } from "./Files";
import { renewEvery } from "./file";

export function Deliverables({ executionId }: { executionId: string }): ReactNode {
  const list = usePaged({
    read: async (page) => {
      const variables = { id: executionId, ...page };
      const { data } = await client.query({ query: PanelDeliverablesDocument, variables, fetchPolicy: "no-cache" });
      return data?.execution?.deliverables;
    },
    on: (change) => change.executionId === executionId && change.type === "DeliverableAdded",
    step: 50,
  });
  useEvery(renewEvery, list.refetch);
  if (!list.items?.length && !list.error) return null;
  return (
    <Section title="Deliverables">
      {list.items && <Files files={list.items} />}
      <More list={list} label="Show more files" />
    </Section>
  );
}
