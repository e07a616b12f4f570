import "./feed.css";
import { useEditorContext, useExecutionContext } from "@graphiql/react";
import { useEffect } from "react";
import { useStore } from "./store";
import { feed } from "./subscription";

/** Lists a subscription's results under the response pane, where each one replaces the one before. */
export function Feed() {
  const current = useStore(feed);
  const { tabs, activeTabIndex } = useEditorContext({ nonNull: true });
  const { stop } = useExecutionContext({ nonNull: true });

  // biome-ignore lint/correctness/useExhaustiveDependencies: a subscription ends with its tab, and not on every render.
  useEffect(() => {
    stop();
    feed.set(null);
  }, [tabs[activeTabIndex]?.id]);

  if (!current) return null;
  return (
    <section className="feed" aria-label="Subscription">
      <p role="status" data-state={current.state}>
        {current.state} · {current.count} received
      </p>
      <ol reversed start={current.count}>
        {current.results.map(({ number, json }) => (
          <li key={number}>{json}</li>
        ))}
      </ol>
    </section>
  );
}
