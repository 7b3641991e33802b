import { openStore } from "../../src/store/store.js";
import { Chance, withSeededBytes } from "./chance.js";
import { type Evidence, INVARIANTS, storedRuns } from "./invariants.js";
import { serve } from "./outside.js";
import { People } from "./people.js";
import { Talk } from "./talk.js";
import { THREAD_INVARIANTS } from "./thread-invariants.js";
import { defineWorkload } from "./workload.js";
import { World, type WorldOptions } from "./world.js";

const DEADLINE_MS = 120_000;

export interface Breach {
  readonly seed: number;
  readonly invariant: string;
  readonly detail: string;
}

// Defining the workload costs as much as playing a schedule, so all of them share one.
let world: World;
const config = defineWorkload((...call) => serve(world, ...call));

/** Plays the schedule that a seed names, and checks every invariant. Every third is a thread. One at a time in a process. */
export async function playSchedule(seed: number, options: WorldOptions = {}) {
  const chance = new Chance(seed);
  const store = await openStore(":memory:");
  try {
    world = new World(chance, store, config, options);
    const { timeline, history } = world;
    const { cases = [] } = seed % 3 === 0 ? new Talk(world) : new People(world);
    const cameToRest = await withSeededBytes(chance, () => timeline.play(timeline.now + DEADLINE_MS));
    const neglected = new Set(cases.filter((one) => one.neglected).map(({ ticket }) => ticket.id));
    const stored = await storedRuns(store);
    const evidence: Evidence = { ...history, ...stored, now: timeline.now, cameToRest, neglected };
    const breaches = Object.entries({ ...INVARIANTS, ...THREAD_INVARIANTS }).flatMap(([invariant, check]) =>
      Array.from(check(evidence), (detail): Breach => ({ seed, invariant, detail })),
    );
    return { evidence, breaches };
  } finally {
    await store.close();
  }
}
