import { loadProject } from "../../project/load.js";
import type { App } from "../../runtime/app/app.js";
import { createKey, createServer, listen, listKeys } from "../../server/index.js";
import type { Flags } from "../flags.js";
import { commandLine } from "../hints.js";
import { jsonText, print, say } from "../output.js";
import { located, openProject, untilStopped } from "../session.js";

export async function serve(flags: Flags & { port?: number; host?: string; redis?: string }): Promise<void> {
  const project = await loadProject(flags.config);
  const app = await openProject(project, { store: flags.store, redis: flags.redis });
  const stopped = untilStopped();
  try {
    const { url, close } = await located(project, (async () => listen(createServer(app), flags))());
    const key = project.config.server?.oidc ? undefined : await firstKey(app);
    // A browser never sends the fragment, so the key reaches no proxy's log.
    const signIn = key && `${url}/#key=${key}`;
    if (flags.json) print(jsonText({ url, signIn }));
    else print(`Serving on ${url}${signIn ? `\nSign in: ${signIn}` : ""}`);
    const create = commandLine(flags, "key", ["create"], { user: "NAME", role: "ROLE" });
    say(`${key ? "That link holds an admin's key, and is shown this once. " : ""}To make a key: ${create}`);
    await stopped;
    say("Stopping once the calls in flight have landed. Unfinished runs go on at the next start.");
    await close();
  } finally {
    await app.close();
  }
}

/** Only a store that has never had a key gets one. Revoked keys count. */
async function firstKey(app: App): Promise<string | undefined> {
  if ((await listKeys(app, { limit: 1 })).length > 0) return undefined;
  return (await createKey(app, { user: "admin", roles: ["admin"], scopes: ["*"], groups: ["*"] })).key;
}
