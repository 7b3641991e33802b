import { restore as restoreStore } from "../../runtime/app/restore.js";
import { copyStore } from "../../store/copy.js";
import { withoutPassword } from "../../store/sql/postgres-address.js";
import type { Flags } from "../flags.js";
import { counted } from "../format.js";
import { jsonText, print, say } from "../output.js";
import { defaultStore } from "../session.js";

export async function copy({ from, to, json }: Flags & { from: string; to: string }): Promise<void> {
  const rows = await copyStore(from, to);
  const total = Object.values(rows).reduce((sum, count) => sum + count, 0);
  const text = `Copied ${counted(rows.runs ?? 0, "run")}, ${total} rows in all, to ${withoutPassword(to)}`;
  print(json ? jsonText({ rows }) : text);
  say(`Use only the copy from now on: an unfinished run would go on in ${from} as well.`);
}

export async function restore(flags: Flags & { from?: string }): Promise<void> {
  const store = flags.store ?? (await defaultStore(flags));
  const { held } = await restoreStore({ store, from: flags.from });
  const text = `Restored. Runs whose writes now wait for a person: ${held.length}`;
  print(flags.json ? jsonText({ held }) : text);
  if (held.length > 0)
    say("Start your workers. Before each write, the inbox asks whether it has been made already.");
}
