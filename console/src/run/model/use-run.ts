import { type QueryClient, queryOptions, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState, useSyncExternalStore } from "react";
import { get } from "../../api/client.js";
import { follow } from "../../api/events.js";
import { POLL_MS } from "../../api/queries.js";
import type { Trace, Update } from "../../api/types.js";
import { path } from "../../api/urls.js";
import { absorb, hasEnded, type LiveRun } from "./live.js";

/** Updates are drawn together, at most this often. */
const BATCH_MS = 100;

function liveRun(id: string) {
  return queryOptions({
    queryKey: ["live", id],
    queryFn: async ({ signal }): Promise<LiveRun> => ({
      ...(await get<Trace>(path`runs/${id}/trace`, {}, signal)),
      texts: new Map(),
    }),
    structuralSharing: false,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });
}

/** Fetches again all that a change to this run may have touched. */
export async function refreshRun(client: QueryClient, id: string): Promise<void> {
  const keys = [["live", id], [path`runs/${id}/history`], ["asks"], ["runs"], ["messages"]];
  await Promise.all(keys.map((queryKey) => client.invalidateQueries({ queryKey })));
}

/** A run that keeps itself up to date: one trace, then the stream of what happened after it. Without `streams`, it polls. */
export function useRun(id: string, { streams = true } = {}) {
  const client = useQueryClient();
  const query = useQuery({
    ...liveRun(id),
    refetchInterval: ({ state }) => !streams && state.data !== undefined && !hasEnded(state.data) && POLL_MS,
  });
  const [connected, setConnected] = useState(true);
  // A browser allows six connections to a server, over all its tabs. Those out of sight give theirs up.
  const visible = useSyncExternalStore(onVisibility, () => !document.hidden);
  const following =
    streams && visible && !query.isFetching && query.data !== undefined && !hasEnded(query.data);

  useEffect(() => {
    const { queryKey } = liveRun(id);
    const start = client.getQueryData(queryKey);
    if (!following || !start) return;
    const stop = new AbortController();
    let batch: Update[] = [];
    let timer: number | undefined;

    function draw(): void {
      const before = client.getQueryData(queryKey);
      const updates = batch;
      batch = [];
      timer = undefined;
      if (!before) return;
      const after = absorb(before, updates);
      client.setQueryData(queryKey, after);
      // At rest, the trace has what updates leave out, such as each branch's final usage.
      if (after.status !== "running" && after.seq !== start?.seq) refreshRun(client, id);
      else if (after.status !== before.status || updates.some(concernsAsks)) {
        client.invalidateQueries({ queryKey: ["asks"] });
      }
    }

    follow(id, {
      signal: stop.signal,
      after: start.seq,
      onConnection: setConnected,
      onUpdate(update) {
        batch.push(update);
        timer ??= window.setTimeout(draw, BATCH_MS);
      },
    }).catch(() => {
      setConnected(false);
      client.invalidateQueries({ queryKey: ["me"] });
    });
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [client, id, following]);

  return { query, connected: connected || !following };
}

function concernsAsks(update: Update): boolean {
  return update.type === "ask" || (update.type === "task" && update.task.decisions.length > 0);
}

function onVisibility(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}
