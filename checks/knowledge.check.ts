import { expect, onTestFinished, test } from "vitest";
import { folderOf, searching } from "../test/knowledge/folders.js";
import { tempFile } from "../test/support/apps.js";
import { startPostgres } from "../test/support/databases.js";
import { readJsonLines } from "./data.js";
import { intents } from "./routing-sets.js";

/** Set it to local/Xenova/all-MiniLM-L6-v2 to check the figures with that model too. */
const model = process.env.CONVOKE_EMBEDDINGS;
const passages = readJsonLines("knowledge", "passages.jsonl");
const questions = readJsonLines("knowledge", "questions.jsonl");
/** Settings may be tuned on the questions about passages in even places. The others are held out. */
const forTuning = new Set(passages.filter((_, at) => at % 2 === 0).map(({ id }) => id));
const LONG = { timeout: 1_800_000 };

/** The file that comes first for each question, with a file for each passage. */
async function firsts(store, held, asked, embeddings = undefined) {
  const from = folderOf(
    Object.fromEntries(
      held.map(({ id, title, text }) => [`${id}.md`, title ? `# ${title}\n\n${text}` : text]),
    ),
  );
  const { sources, errors } = await searching(from, { embeddings }, { store });
  // Nothing shares a word with this, so it finds something only once the passages have their vectors.
  if (embeddings) await expect.poll(() => sources("qqqzzz"), { ...LONG, interval: 2000 }).not.toEqual([]);
  const found = [];
  for (const { text } of asked) found.push((await sources(text))[0]?.replace(/\.md.*/, ""));
  expect(errors.filter((message) => !message.includes("searches Chinese text without"))).toEqual([]);
  return found;
}

function sharesOf(label, found) {
  const [tuning, heldOut] = [true, false].map((half) => {
    const right = questions.flatMap(({ passage }, at) =>
      forTuning.has(passage) === half ? [found[at] === passage] : [],
    );
    return right.filter(Boolean).length / right.length;
  });
  console.log(
    `${label}: ${(100 * tuning).toFixed(1)}% of the tuning half, ${(100 * heldOut).toFixed(1)}% of the other`,
  );
  return [tuning, heldOut];
}

test("the right passage is first for 97% of each half, and is the same on both databases", LONG, async () => {
  const postgres = await startPostgres();
  // These run last to first, so the server outlives the apps.
  onTestFinished(() => postgres.close());
  const onSqlite = await firsts(tempFile(), passages, questions);
  const onPostgres = await firsts(postgres.url, passages, questions);
  expect(Math.min(...sharesOf("SQLite", onSqlite), ...sharesOf("PostgreSQL", onPostgres))).toBeGreaterThan(
    0.97,
  );
  expect(onPostgres).toEqual(onSqlite);
});

test("so it is where the files have no titles", LONG, async () => {
  const found = await firsts(
    ":memory:",
    passages.map(({ id, text }) => ({ id, text })),
    questions,
  );
  expect(Math.min(...sharesOf("No titles", found))).toBeGreaterThan(0.97);
});

/** Five of an intent's training requests make a passage, and every eighth test request is a question. */
function banking() {
  const train = intents("banking77", "train");
  const labels = [...new Set(train.map(({ label }) => label))];
  const held = labels.map((label, at) => {
    const own = train.filter((one) => one.label === label).slice(0, 5);
    return { id: `${at}`, text: own.map(({ text }) => text).join("\n") };
  });
  const asked = intents("banking77", "test").filter((_, at) => at % 8 === 0);
  return { held, asked: asked.map(({ text, label }) => ({ text, passage: `${labels.indexOf(label)}` })) };
}

function firstPassages(count) {
  const held = passages.slice(0, count);
  return { held, asked: questions.filter(({ passage }) => held.some(({ id }) => id === passage)) };
}

test.skipIf(!model).each([
  ["English", banking],
  ["Chinese", () => firstPassages(100)],
])("an embedding model does not make it worse in %s", LONG, async (language, set) => {
  const { held, asked } = set();
  const right = async (embeddings) =>
    (await firsts(":memory:", held, asked, embeddings)).filter((id, at) => id === asked[at].passage).length;
  const [without, helped] = [await right(undefined), await right(model)];
  console.log(`${language}: of ${asked.length}, ${without} by words, and ${helped} with ${model}`);
  expect(helped).toBeGreaterThanOrEqual(without);
});
