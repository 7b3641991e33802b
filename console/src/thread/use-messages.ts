import { type QueryClient, useInfiniteQuery } from "@tanstack/react-query";
import { queries } from "../api/queries.js";
import { path } from "../api/urls.js";

/** The latest messages of a thread, oldest first. The query's next page is the one before them. */
export function useMessages(thread?: string) {
  const query = useInfiniteQuery({ ...queries.messages(thread ?? ""), enabled: thread !== undefined });
  return { query, messages: query.data?.pages.toReversed().flatMap((page) => page.messages) ?? [] };
}

export async function refreshThread(client: QueryClient, id: string): Promise<void> {
  const keys = [["messages", id], [path`threads/${id}`], ["threads"], ["asks"]];
  await Promise.all(keys.map((queryKey) => client.invalidateQueries({ queryKey })));
}
