import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { approveAll } from "../../../checks/retail.ts";
import { open } from "../../../dist/index.js";
import { ticketsTeam } from "../../../examples/after-sales/tickets-team.ts";
import { sqlite } from "../stores.mjs";

const FOLDS = 5;

async function settle({ url, desk, script, system }, store) {
  const team = ticketsTeam(desk.tools, { planCache: !system.asksLead });
  const app = await open({
    store,
    runs: [team],
    models: { desk: { model: "stand-in", baseURL: `${url}/v1` } },
  });
  try {
    const run = await app.start(team, script.ticket.text, { requester: desk.requester });
    const { status, output, error, asks } = await approveAll(app, run, "the benchmark");
    if (status !== "done") throw new Error(`The run is ${status}: ${error?.message ?? asks[0]?.message}`);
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
 * With `taught`, the tickets are dealt into folds. A ticket meets a copy of a store in which the tickets of all the
 * other folds have run, so the classifier knows the lead's plans for those, and never for this one.
 */
export async function start({ taught }, { scripts, rehearse }) {
  if (!taught) return { settle: (visit) => settle(visit, ":memory:"), close() {} };
  const folder = mkdtempSync(join(tmpdir(), "convoke-tickets-"));
  const close = () => rmSync(folder, { recursive: true, force: true });
  const storeFor = (index) => join(folder, `fold-${index % FOLDS}.db`);
  try {
    for (let fold = 0; fold < Math.min(FOLDS, scripts.length); fold++) {
      for (const script of scripts.filter((_, index) => index % FOLDS !== fold)) {
        await rehearse(script, (visit) => settle(visit, storeFor(fold)));
        forgetWrites(storeFor(fold));
      }
    }
  } catch (error) {
    close();
    throw error;
  }
  return {
    settle(visit) {
      const index = scripts.indexOf(visit.script);
      const store = join(folder, `${index}.db`);
      copyFileSync(storeFor(index), store);
      return settle(visit, store);
    },
    close,
  };
}
