import { infiniteQueryOptions, QueryCache, QueryClient, queryOptions, useQuery } from "@tanstack/react-query";
import { get, isPassing, isRefusal } from "./client.js";
import type * as Api from "./types.js";
import { path, type Query } from "./urls.js";

export const POLL_MS = 5000;
/** Someone is waiting for the next message of a conversation. */
const TALK_MS = 2000;
const MESSAGES = 30;

export function newQueryClient(): QueryClient {
  const client = new QueryClient({
    defaultOptions: {
      // The server is often on this machine, where it answers with no network.
      queries: { retry: (count, error) => count < 2 && isPassing(error), networkMode: "always" },
      mutations: { networkMode: "always" },
    },
    queryCache: new QueryCache({
      // A key can be revoked at any time. Asking who we are again brings up the sign-in page.
      onError(error, { queryKey }) {
        if (isRefusal(error, 401) && queryKey[0] !== "me") client.invalidateQueries({ queryKey: ["me"] });
      },
    }),
  });
  return client;
}

/** A query's key begins with its route, so `["asks"]` invalidates every list of asks. A new `version` is fetched anew. */
function one<Reply>(route: string, query?: Query, version?: string) {
  return queryOptions({
    queryKey: [route, query, version],
    queryFn: ({ signal }) => get<Reply>(route, query, signal),
  });
}

function pages<Reply extends Api.Paged>(route: string, query?: Query) {
  return infiniteQueryOptions({
    queryKey: [route, query],
    queryFn: ({ pageParam, signal }) => get<Reply>(route, { ...query, after: pageParam }, signal),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    refetchInterval: POLL_MS,
  });
}

/** The latest page comes first, and each further page is older. */
function messages(thread: string) {
  return infiniteQueryOptions({
    queryKey: ["messages", thread],
    queryFn: ({ pageParam, signal }) =>
      get<Api.MessageList>(
        path`threads/${thread}/messages`,
        { latest: "true", before: pageParam, limit: MESSAGES },
        signal,
      ),
    initialPageParam: "",
    getNextPageParam: ({ previous }) => previous,
    refetchInterval: TALK_MS,
  });
}

export const queries = {
  me: () => ({ ...one<Api.Me>("me"), staleTime: Number.POSITIVE_INFINITY }),
  agents: () => ({ ...one<Api.AgentList>("agents"), staleTime: 10_000 }),
  runs: (filter: Query) => pages<Api.RunList>("runs", filter),
  run: (id: string) => one<Api.RunView>(path`runs/${id}`),
  traceAt: (id: string, at?: number) => one<Api.Trace>(path`runs/${id}/trace`, { at }),
  history: (id: string) => one<Api.RunHistory>(path`runs/${id}/history`),
  prompt: (id: string, task: Api.TaskView) =>
    one<Api.Prompt>(path`runs/${id}/prompt`, { path: task.path }, task.status),
  feedback: (id: string) => one<Api.FeedbackList>(path`runs/${id}/feedback`),
  asks: (filter: Query) => pages<Api.AskList>("asks", filter),
  ask: (id: string) => one<Api.InboxAsk>(path`asks/${id}`),
  askToEdit: (id: string) => ({
    ...one<Api.InboxAsk>(path`asks/${id}`, { edit: "true" }),
    staleTime: Number.POSITIVE_INFINITY,
  }),
  threads: () => pages<Api.ThreadList>("threads"),
  thread: (id: string) => ({ ...one<Api.Thread>(path`threads/${id}`), refetchInterval: POLL_MS }),
  messages,
  templates: () => one<Api.TemplateList>("templates"),
  records: () => one<Api.RecordList>("records"),
  prompts: (days: number) => one<Api.CostList>("cost", { by: "prompt", days }),
  overview: (days: number) => one<Api.Overview>("overview", { days }),
  cost: (by: Api.CostQuery["by"], days: number) => one<Api.CostList>("cost", { by, days, limit: 10 }),
};

/** Whether the server gives this person runs in full, and not only their progress and answers. */
export function useIsViewer(): boolean {
  return useMe().roles.includes("viewer");
}

/** Who is signed in. Views are mounted only once that is known. */
export function useMe(): Api.Me {
  const { data } = useQuery(queries.me());
  if (!data) throw new Error("useMe was called outside the shell.");
  return data;
}
