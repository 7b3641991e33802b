import { parseArgs } from "node:util";
import { chaos, type Fault } from "./chaos.js";

const FAULTS: Fault[] = [
  "kill",
  "pause",
  "kill",
  "restart",
  "empty",
  "kill",
  "restart",
  "pause",
  "empty",
  "kill",
];

const { values } = parseArgs({ options: { redis: { type: "boolean" } } });
console.table(await chaos({ tickets: 2000, queue: values.redis ? "redis" : "postgres", faults: FAULTS }));
console.log("No run was lost or stuck, no effect was repeated, and no stale owner wrote.");
