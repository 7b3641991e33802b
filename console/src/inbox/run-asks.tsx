import { useInfiniteQuery } from "@tanstack/react-query";
import { queries } from "../api/queries.js";
import type { Trace } from "../api/types.js";
import { hasEnded } from "../run/model/live.js";
import { MorePages } from "../ui/states.js";
import { AskCard } from "./ask-card.js";

/** The open asks of a run, or of one of its tasks. The trace lists them too, but not who may decide. */
export function RunAsks({ run, under }: { run: Trace; under?: string }) {
  const enabled = !hasEnded(run);
  const query = useInfiniteQuery({ ...queries.asks({ run: run.id, limit: 20 }), enabled });
  if (!enabled) return null;
  const asks = query.data?.pages.flatMap((page) => page.asks) ?? [];
  return (
    <>
      {asks
        .filter(({ path }) => under === undefined || `${path}/`.startsWith(`${under}/`))
        .map((ask) => (
          <AskCard key={ask.id} ask={ask} brief />
        ))}
      <MorePages query={query} />
    </>
  );
}
