import { restore as restoreStore } from "../../runtime/app/restore.js";
import type { Flags } from "../flags.js";
import { jsonText, print, say } from "../output.js";
import { defaultStore } from "../session.js";

export async function restore(flags: Flags & { from?: string }): Promise<void> {
  const { held } = await restoreStore({
    store: flags.store ?? (await defaultStore(flags)),
    from: flags.from,
  });
  print(
    flags.json ? jsonText({ held }) : `Restored. Runs whose writes now wait for a person: ${held.length}`,
  );
  if (held.length > 0)
    say("Start your workers. Before each write, the inbox asks whether it has been made already.");
}
