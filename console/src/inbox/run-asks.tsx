import { useInfiniteQuery } from "@tanstack/react-query";
import { queries } from "../api/queries.js";
import type { InboxAsk, Trace } from "../api/types.js";
import { hasEnded } from "../run/model/live.js";
import { MorePages } from "../ui/states.js";
import { AskCard } from "./ask-card.js";

/** The open asks of a run. The trace lists them too, but not who may decide. */
export function useRunAsks(run: string, enabled: boolean) {
  const query = useInfiniteQuery({ ...queries.asks({ run, limit: 20 }), enabled });
  return { query, asks: (enabled && query.data?.pages.flatMap((page) => page.asks)) || [] };
}

export function RunAsks({ run, only = () => true }: { run: Trace; only?: (ask: InboxAsk) => boolean }) {
  const { query, asks } = useRunAsks(run.id, !hasEnded(run));
  if (hasEnded(run)) return null;
  return (
    <>
      {asks.filter(only).map((ask) => (
        <AskCard key={ask.id} ask={ask} brief />
      ))}
      <MorePages query={query} />
    </>
  );
}
