import { useQueryClient } from "@tanstack/react-query";
import { send } from "../api/client.js";
import type { RunView, StartRun, Thread } from "../api/types.js";
import { href, navigate, parseRoute } from "../shell/route.js";
import { type Draft, draftsOf, type Picked, useDraft } from "../thread/draft.js";
import { refreshThread } from "../thread/use-messages.js";
import { encoded } from "./attach.js";

type Start = (message: Pick<StartRun, "name" | "input" | "seen">, files: readonly Picked[]) => Promise<void>;

const placeOf = (thread = ""): string => `ask ${thread}`;

/** The draft of this thread, or of a new one, and the way to send to it. */
export function useStart(thread?: string): { draft: Draft; start: Start } {
  const client = useQueryClient();
  const draft = useDraft(placeOf(thread));

  /** What was typed meanwhile goes along into the new thread. Someone who has gone elsewhere is left there. */
  function enter(id: string): void {
    const drafts = draftsOf(client);
    if (drafts.get(placeOf()) !== draft) return;
    drafts.delete(placeOf());
    drafts.set(placeOf(id), draft);
    const { view, id: open } = parseRoute(location.hash);
    if (open === undefined && ["", "ask"].includes(view)) navigate(href("ask", id));
  }

  const start: Start = async ({ name, input, seen }, picked) => {
    const files = await Promise.all(picked.map(encoded));
    draft.thread ??= thread ?? (await send<Thread>("POST", "threads")).id;
    const id = draft.idFor(JSON.stringify([name, input, files]));
    const timeZone = browserZone();
    await send<RunView>("POST", "runs", { name, input, files, id, seen, thread: draft.thread, timeZone });
    enter(draft.thread);
    void refreshThread(client, draft.thread);
  };
  return { draft, start };
}

/** Nothing where the browser cannot tell. */
function browserZone(): string | undefined {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return timeZone === "Etc/Unknown" ? undefined : timeZone;
}
