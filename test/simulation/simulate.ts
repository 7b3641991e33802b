import { Command, InvalidArgumentError, Option } from "commander";
import { MUTATIONS } from "./mutations.js";
import { playSchedule } from "./schedule.js";
import { Tally } from "./tally.js";

const SHOWN = 20;

function whole(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1.");
  return Number(text);
}

const { schedules, from, seed, mutation } = new Command("npm run simulate --")
  .option("--schedules <count>", "how many to play", whole, 100_000)
  .option("--from <seed>", "the first seed", whole, 1)
  .option("--seed <seed>", "play this one alone, and narrate it", whole)
  .addOption(new Option("--mutation <name>", "take out a safeguard").choices(Object.keys(MUTATIONS)))
  .parse()
  .opts();

const options = { mutation: MUTATIONS[mutation], narrate: seed && console.log };
const [first, count] = seed ? [seed, 1] : [from, schedules];
const tally = new Tally();
const broken: Record<string, number> = {};
let shown = 0;
for (let played = 1; played <= count; played++) {
  const { evidence, breaches } = await playSchedule(first + played - 1, options);
  tally.add(evidence);
  for (const name of new Set(breaches.map(({ invariant }) => invariant)))
    broken[name] = (broken[name] ?? 0) + 1;
  for (const { seed, invariant, detail } of breaches)
    if (shown++ < SHOWN) console.log(`seed ${seed} breaks ${invariant}: ${detail}`);
  if (played % 5000 === 0) console.error(`${played} of ${count}`);
}
for (const [what, times] of Object.entries(tally.counts).sort())
  console.log(`${String(times).padStart(9)}  ${what}`);
for (const [name, times] of Object.entries(broken))
  console.log(`${times} of ${count} schedules break ${name}.`);
if (shown === 0) console.log(`Every invariant held in ${count} schedules.`);
process.exitCode = shown === 0 ? 0 : 1;
