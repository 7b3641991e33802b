import { copyStore } from "../../store/copy.js";
import { withoutPassword } from "../../store/sql/postgres-address.js";
import type { Flags } from "../flags.js";
import { counted } from "../format.js";
import { jsonText, print, say } from "../output.js";

export async function copy({ from, to, json }: Flags & { from: string; to: string }): Promise<void> {
  const rows = await copyStore(from, to);
  const total = Object.values(rows).reduce((sum, count) => sum + count, 0);
  const text = `Copied ${counted(rows.runs ?? 0, "run")}, ${total} rows in all, to ${withoutPassword(to)}`;
  print(json ? jsonText({ rows }) : text);
  say(`Use only the copy from now on: an unfinished run would go on in ${from} as well.`);
}
