import { copyStore } from "../../store/copy.js";
import { withoutPassword } from "../../store/sql/postgres-address.js";
import { EXIT } from "../exit.js";
import type { Flags } from "../flags.js";
import { jsonText, print, say } from "../output.js";

export async function copy({ from, to, json }: Flags & { from: string; to: string }): Promise<number> {
  const rows = await copyStore(from, to);
  const total = Object.values(rows).reduce((sum, count) => sum + count, 0);
  if (json) print(jsonText({ rows }));
  else
    print(
      `Copied ${rows.runs} ${rows.runs === 1 ? "run" : "runs"}, ${total} rows in all, to ${withoutPassword(to)}`,
    );
  say(`Use only the copy from now on: an unfinished run would go on in ${from} as well.`);
  return EXIT.done;
}
