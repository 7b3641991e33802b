import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { approveAll } from "../../../checks/retail.ts";
import { open } from "../../../dist/index.js";
import { ticketsTeam } from "../../../examples/after-sales/tickets-team.ts";
import { sqlite } from "../stores.mjs";

async function settle({ url, desk, script }, store) {
  const team = ticketsTeam(desk.tools);
  const app = await open({
    store,
    runs: [team],
    models: { desk: { model: "stand-in", baseURL: `${url}/v1` } },
  });
  try {
    const run = await app.start(team, script.ticket.text, { requester: desk.requester });
    const { status, output, error, asks } = await approveAll(app, run, "the benchmark");
    if (status !== "done") throw new Error(`The run is ${status}: ${error?.message ?? asks[0]?.message}`);
    const learning = app.learning();
    for (const { id } of await learning.templates()) await learning.accept(id, { by: "the benchmark" });
    return output;
  } finally {
    await app.close();
  }
}

/** Each ticket has a fresh shop, so the writes of the tickets before it must not count as made. */
function forgetWrites(store) {
  const db = sqlite(store);
  db.exec("delete from writes");
  db.close();
}

/**
 * With `warm`, the tickets are split in two, and each half fills a plan cache whose templates are all
 * accepted. A ticket then meets a copy of the "other" half's cache, or of its "own".
 */
export async function start({ warm }, { scripts, rehearse }) {
  if (!warm) return { settle: (visit) => settle(visit, ":memory:"), close() {} };
  const folder = mkdtempSync(join(tmpdir(), "convoke-tickets-"));
  const close = () => rmSync(folder, { recursive: true, force: true });
  const cacheOf = (index) => join(folder, `half-${index % 2}.db`);
  try {
    for (const [index, script] of scripts.entries()) {
      await rehearse(script, (visit) => settle(visit, cacheOf(index)));
      forgetWrites(cacheOf(index));
    }
  } catch (error) {
    close();
    throw error;
  }
  return {
    settle(visit) {
      const index = scripts.indexOf(visit.script);
      const store = join(folder, `${index}.db`);
      copyFileSync(cacheOf(warm === "own" ? index : index + 1), store);
      return settle(visit, store);
    },
    close,
  };
}
