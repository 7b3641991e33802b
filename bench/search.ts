/**
 * Indexing and searching, as a folder and as a collection of messages grow. The text is drawn by Zipf's law from made-up
 * words, half of it Chinese. PASSAGES sets the largest size, and STORES picks from "sqlite" and "postgres".
 */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { knowledge, open, tool } from "../src/index.js";
import { servicesOf } from "../src/runtime/app/app.js";
import { startPostgres } from "../test/support/databases.js";

const LARGEST = Number(process.env.PASSAGES ?? 100_000);
const STORES = (process.env.STORES ?? "sqlite,postgres").split(",");
const IN_A_FILE = 100;
const QUERIES = 200;

let seed = 1;
const random = (): number => {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
};
const zipf = (most: number): number => Math.floor(most ** random());
const vocabulary = (word: (rank: number) => string): string[] =>
  Array.from({ length: 50_000 }, (_, rank) => word(rank));
const character = (): string => String.fromCodePoint(0x4e00 + zipf(4000));
const CHINESE = vocabulary(() => character() + character());
const ENGLISH = vocabulary((rank) =>
  (rank + 20_000).toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[+digit] ?? ""),
);

/** Chinese at even places. A passage has 300 characters, or 100 words. */
function textOf(place: number, share: number): string {
  const [words, count, space] = place % 2 === 0 ? [CHINESE, 150, ""] : [ENGLISH, 100, " "];
  return Array.from({ length: count * share }, () => words[zipf(words.length)]).join(space);
}

/** Most are a stretch of one text. One in ten has only the commonest words, which is the slowest kind. */
function queriesFor(texts: readonly string[]): { query: string; text?: string }[] {
  return Array.from({ length: QUERIES }, (_, at) => {
    if (at % 10 === 0)
      return { query: [zipf(9), zipf(9)].map((rank) => (at % 20 ? CHINESE : ENGLISH)[rank]).join(" ") };
    const text = texts[Math.floor(random() * texts.length)] ?? "";
    return { text, query: text.includes(" ") ? text.split(" ").slice(0, 8).join(" ") : text.slice(0, 16) };
  });
}

async function timed(
  texts: readonly string[],
  first: (query: string) => Promise<unknown>,
): Promise<string[]> {
  const times: number[] = [];
  const right: boolean[] = [];
  for (const { query, text } of queriesFor(texts)) {
    const began = performance.now();
    const found = await first(query);
    times.push(performance.now() - began);
    if (text) right.push(found === text);
  }
  const at = (share: number) =>
    `${times.toSorted((a, b) => a - b)[Math.floor(share * QUERIES)]?.toFixed(1)} ms`;
  return [`${at(0.5)}, ${at(0.95)}`, `${Math.round((100 * right.filter(Boolean).length) / right.length)}%`];
}

async function measure(name: string, store: string, from: string, size: number): Promise<void> {
  const passages = Array.from({ length: size }, (_, at) => textOf(at, 1));
  mkdirSync(from);
  for (let start = 0; start < size; start += IN_A_FILE) {
    const sections = passages.slice(start, start + IN_A_FILE).map((text, at) => `# ${at}\n${text}\n`);
    writeFileSync(join(from, `${start}.md`), sections.join(""));
  }
  const search = knowledge({ name: "search", from });
  const echo = tool({ name: "echo", effect: "read", run: () => null });
  const app = await open({ store, runs: [search, echo] });
  const first = async (query: string) =>
    (await (await app.start(search, { query })).outcome()).output?.passages[0]?.text;

  /** Gives the time for each item, and the longest that another run took meanwhile. */
  async function indexing(work: Promise<unknown>): Promise<string[]> {
    const [began, delay] = [performance.now(), monitorEventLoopDelay()];
    let [isDone, longest] = [false, 0];
    delay.enable();
    const ended = work.then(() => performance.now()).finally(() => (isDone = true));
    for (; !isDone; await sleep(100)) {
      const started = performance.now();
      await (await app.start(echo, null)).outcome();
      longest = Math.max(longest, performance.now() - started);
    }
    delay.disable();
    return [
      `${(((await ended) - began) / size).toFixed(2)} ms`,
      `${longest.toFixed(0)} ms`,
      `${(delay.max / 1e6).toFixed(0)} ms`,
    ];
  }
  const print = (...cells: string[]) => console.log(`| ${name} | ${cells.join(" | ")} |`);
  await (await app.start(echo, null)).outcome();
  print(`${size} passages`, ...(await indexing(first("first"))), ...(await timed(passages, first)));

  const messages = Array.from({ length: size }, (_, at) => textOf(at, 0.2));
  const { store: stored } = servicesOf(app);
  const memory = app.memory({ requester: "ann" });
  // A thread has 50 messages, which are indexed together. The time includes storing them.
  const put = async (): Promise<void> => {
    for (let start = 0; start < size; start += 50, await sleep(0)) {
      const thread = { tenant: "default", thread: `${start}` };
      for (const words of messages.slice(start, start + 50))
        await stored.messages.post(thread, { from: "requester", by: "ann", words }, Date.now());
      await stored.messages.index(thread);
    }
  };
  const firstSaid = async (query: string) => (await memory.search(query))[0]?.text;
  print(`${size} messages`, ...(await indexing(put())), ...(await timed(messages, firstSaid)));
  await app.close();
}

const folder = mkdtempSync(join(tmpdir(), "convoke-search-"));
const postgres = STORES.includes("postgres") ? await startPostgres({ synced: true }) : undefined;
try {
  console.log(
    "| Store | Holds | Indexing one | Slowest run meanwhile | Longest pause | A search: median, 95th percentile | Right one first |",
  );
  console.log("|---|---|--:|--:|--:|--:|--:|");
  for (const size of [LARGEST / 10, LARGEST]) {
    if (STORES.includes("sqlite"))
      await measure("SQLite", join(folder, `${size}.db`), join(folder, `a${size}`), size);
    if (postgres)
      await measure("PostgreSQL", `${postgres.url}?schema=s${size}`, join(folder, `b${size}`), size);
  }
} finally {
  await postgres?.close();
  rmSync(folder, { recursive: true, force: true });
}
