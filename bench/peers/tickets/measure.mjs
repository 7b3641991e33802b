import * as convoke from "./convoke.mjs";
import { describeTeam, openDesk, tickets } from "./desk.mjs";
import * as peer from "./peer.mjs";
import { scriptOf } from "./script.mjs";
import { startServer } from "./server.mjs";
import { isWhole, replyTo } from "./stand-in.mjs";
import { SYSTEMS } from "./systems.mjs";

/** Long beside a system's own work, so that calls which run together are seen to overlap. */
export const DELAY_MS = 300;
const AT_ONCE = 3;
const TINY = 4;

/** Runs every ticket in each system. Gives each one's model calls by ticket, or its `fault`. */
export async function measure(names, tiny) {
  const team = describeTeam();
  const scripts = [];
  for (const ticket of tiny ? tickets.slice(0, TINY) : tickets)
    scripts.push(await scriptOf(ticket, team.members));
  const server = await startServer((request, script, system) => replyTo(request, script, team, system));
  const cells = [];
  try {
    for (const name of names) {
      const cell = await runAll(SYSTEMS[name], { server, team, scripts }).then(
        (settled) => ({ name, settled }),
        (error) => ({ name, fault: error.message }),
      );
      console.error(`tickets, ${name}: ${cell.fault ?? `${scripts.length} left the right records`}`);
      cells.push(cell);
    }
  } finally {
    server.close();
  }
  return cells;
}

async function runAll(system, { server, team, scripts }) {
  const rehearse = (script, settle) => runOne(server, { script, system, delayMs: 0 }, settle);
  const { settle, close } = await (system.peer ? peer : convoke).start(system, { team, scripts, rehearse });
  const queue = [...scripts];
  const settled = [];
  const faults = [];
  const work = async () => {
    while (queue.length > 0 && faults.length === 0) {
      await runOne(server, { script: queue.shift(), system, delayMs: DELAY_MS }, settle).then(
        (one) => settled.push(one),
        (error) => faults.push(error),
      );
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  await close();
  if (faults.length > 0) throw faults[0];
  return settled;
}

async function runOne(server, settings, settle) {
  const { script } = settings;
  const desk = openDesk(script.ticket);
  const visit = server.visit({ ...settings, desk });
  try {
    const answer = await settle(visit).catch((error) => void visit.faults.push(error.message));
    const [fault] = [
      ...visit.faults,
      ...desk.wrongRecords().map((record) => `${record} is not as it must be.`),
      ...(isWhole(answer, script) ? [] : ["The answer leaves out a write."]),
    ];
    if (fault !== undefined) throw new Error(`failed on ticket ${script.ticket.id}: ${fault}`);
    return { script, calls: visit.calls };
  } finally {
    visit.end();
    await desk.close();
  }
}
