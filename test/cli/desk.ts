import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { project } from "../support/cli.js";

const FUNCTIONS = `
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const beside = (name) => new URL(name, import.meta.url);
const log = (line) => appendFileSync(beside("effects.log"), line + "\\n");

export const echo = (input) => input;
export const whoami = (_, { tenant, requester }) => ({ tenant, requester });
export const guess = (_, { doubt }) => (doubt(0.3, "A blurred scan."), 7);
export const price = () => ({ cents: 500 });
export const pay = ({ cents }) => (log("paid " + cents), { paid: cents });
export const flaky = () => {
  if (!existsSync(beside("mended"))) throw new Error("The shop is down.");
  return "mended";
};
export const held = async () => {
  log("held");
  console.log("holding");
  while (!existsSync(beside("released"))) await sleep(20);
  return "released";
};
export const noisy = () => {
  setInterval(() => {}, 1000);
  console.log("a log line");
  process.stdout.write("a raw line\\n");
  return "x".repeat(2_000_000);
};
export const stray = () => new Promise(() => setTimeout(() => { throw new Error("Stray."); }));
`;

const CONFIG = `
module: functions.mjs
models:
  local: { baseURL: "\${MODEL_URL:-http://127.0.0.1:9/v1}", model: test, price: { input: 100, output: 200 } }
tools:
  echo: { effect: read, run: echo }
  typed:
    effect: read
    run: echo
    input: { type: object, properties: { n: { type: integer, default: 1 } } }
  whoami: { effect: read, run: whoami, scopes: [orders] }
  price:
    effect: read
    run: price
    input: { type: object, properties: {} }
    output: &cents { type: object, properties: { cents: { type: integer } }, required: [cents] }
  pay:
    effect: once
    approval: true
    run: pay
    input: *cents
    output: &paid { type: object, properties: { paid: { type: integer } }, required: [paid] }
  guess: { effect: read, run: guess }
  flaky: { effect: read, run: flaky, retries: 0 }
  held: { effect: once, run: held }
  noisy: { effect: read, run: noisy }
  stray: { effect: read, run: stray }
waits:
  parcel: { signal: parcel-back }
  pause: { for: 50s }
agents:
  clerk: { model: local, questions: true, retries: 0 }
flows:
  slow:
    steps:
      - { name: first, run: held }
      - { name: second, run: echo, needs: [first] }
    returns: second
  many:
    steps: [{ name: items, run: echo, items: $input }]
    returns: { last: $items.0 }
panels:
  split: { members: [echo, price] }
routers:
  front: { members: [echo, price] }
teams:
  settle: { members: [price, pay], input: { type: object, properties: {} }, output: *paid }
  led: { lead: { model: local }, members: [price, typed] }
`;

/** A project with one runnable for each thing that a run can do. Its writes are logged in `effects`. */
export function desk(folder?: string) {
  const files = project({ "convoke.yaml": CONFIG, "functions.mjs": FUNCTIONS }, folder);
  const log = join(files.dir, "effects.log");
  return {
    ...files,
    config: CONFIG,
    effects: () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []),
  };
}
