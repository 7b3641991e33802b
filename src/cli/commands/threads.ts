import type { Thread } from "../../conversation/thread.js";
import { ConvokeError } from "../../core/errors.js";
import { type App, servicesOf } from "../../runtime/app/app.js";
import { DEFAULT_TENANT } from "../../runtime/app/start.js";
import type { StoredThread } from "../../store/server/threads.js";
import { threadView } from "../../views/threads.js";
import { type DeciderFlags, type Flags, languageOf, type PageFlags } from "../flags.js";
import { moment, oneLine, table } from "../format.js";
import { print, printEither, printJson, printPage, say } from "../output.js";
import { messageText } from "../report.js";
import { continuing, deciderOf, reading, type Session } from "../session.js";

export async function list(flags: PageFlags): Promise<void> {
  const { tenant = DEFAULT_TENANT, limit } = flags;
  const stored = await reading(flags, async ({ app }) => {
    const after = flags.after === undefined ? undefined : await found(app, flags, flags.after);
    return servicesOf(app).store.threads.list({ tenant, after, limit });
  });
  const page = stored.map(threadView);
  const rows = page.map(({ id, owner, name = "", staff, updatedAt, title }) =>
    [id, owner, name, staff ? (staff.by ?? "wanted") : "", moment(updatedAt), title].map(oneLine),
  );
  printPage(page, flags, "No threads.", () =>
    table([["ID", "OWNER", "WITH", "STAFF", "USED", "TITLE"], ...rows]),
  );
}

export async function messages(
  flags: Flags & { limit: number; after?: number; before?: number },
  id: string,
): Promise<void> {
  const { limit, after, before } = flags;
  const latest = after === undefined;
  const page = await reading(flags, async (session) =>
    (await threadOf(session, id)).messages({ limit, after, before, latest, language: languageOf(flags) }),
  );
  if (flags.json) printJson(page);
  else if (page.length > 0) print(page.map(messageText).join("\n"));
  else say("No messages.");
  if (page.length === limit)
    say(`There may be more: add ${latest ? `--before ${page[0]?.seq}` : `--after ${page.at(-1)?.seq}`}`);
}

/** It loads the project, since the config says whether webhooks are to hear of the message. */
export function post(flags: DeciderFlags & { id?: string }, id: string, text: string): Promise<void> {
  return continuing(flags, "none", (session) =>
    act(session, id, "Posted.", (thread, by) => thread.post(text, { by, id: flags.id })),
  );
}

function takeOver(flags: DeciderFlags, id: string): Promise<void> {
  const done = "Taken over. No model answers until it is handed back.";
  return reading(flags, (session) => act(session, id, done, (thread, by) => thread.takeOver({ by })));
}

function handBack(flags: DeciderFlags, id: string): Promise<void> {
  const done = "Handed back. A model answers its next message.";
  return reading(flags, (session) => act(session, id, done, (thread, by) => thread.handBack({ by })));
}

export { handBack as "hand-back", takeOver as "take-over" };

async function act(
  session: Session,
  id: string,
  done: string,
  work: (thread: Thread, by: string) => Promise<void>,
): Promise<void> {
  const { app, flags } = session;
  await work(await threadOf(session, id), deciderOf(flags).by);
  printEither(flags, threadView(await found(app, flags, id)), () => done);
}

/** The library would make a thread of a mistyped id. */
async function threadOf({ app, flags }: Session, id: string): Promise<Thread> {
  await found(app, flags, id);
  return app.thread(id, { tenant: flags.tenant });
}

async function found(app: App, { tenant = DEFAULT_TENANT }: Flags, id: string): Promise<StoredThread> {
  const thread = await servicesOf(app).store.threads.find(tenant, id);
  if (thread) return thread;
  throw new ConvokeError("not-found", `There is no thread "${id}". "threads list" shows the ids.`);
}
