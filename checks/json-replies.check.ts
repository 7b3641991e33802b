import { expect, test } from "vitest";
import { z } from "zod";
import { readJson } from "../src/models/read-json.js";
import { readJsonLines } from "./data.js";

const replies = readJsonLines("json-replies", "replies.jsonl");
const labelled = replies.filter(({ expected }) => expected !== null);
const ofKind = (kind) => replies.filter((reply) => reply.kind === kind);

// The one schema that all the replies were asked for. It knows nothing of any reply's label.
const Answer = z.looseObject({ reasoning: z.string().optional(), answer: z.union([z.string(), z.number()]) });

function read(text, finish = "stop") {
  return readJson(text, finish, (value) => {
    const { success, error } = Answer.safeParse(value);
    return success ? { ok: true, value } : { ok: false, faults: [z.prettifyError(error)] };
  });
}

const readAll = (some, finish?) => Promise.all(some.map(({ text }) => read(text, finish)));

test("all 151 labelled replies are read to their label", async () => {
  expect(labelled).toHaveLength(151);
  expect(await readAll(labelled)).toEqual(labelled.map(({ expected }) => ({ ok: true, value: expected })));
});

test.each([
  ["unclosed", 19, /unclosed/],
  ["no_json", 30, /./],
])("all %s replies (%i) are refused", async (kind, count, fault) => {
  const refused = { ok: false, faults: [expect.stringMatching(fault)] };
  expect(await readAll(ofKind(kind))).toEqual(Array(count).fill(refused));
});

test("no reply is read once it has ended at the token limit", async () => {
  const refused = { ok: false, faults: [expect.stringContaining("token limit")] };
  expect(await readAll(replies, "length")).toEqual(Array(290).fill(refused));
});

/** By brute force, and with none of the reader's code: every stretch of the text that is a valid answer. */
function validAnswers(text) {
  const offsets = (pattern) => [...text.matchAll(pattern)].map(({ index }) => index);
  const stretches = offsets(/\{/g).flatMap((start) =>
    offsets(/\}/g).map((end) => text.slice(start, end + 1)),
  );
  const answers = stretches.flatMap((stretch) => {
    try {
      return JSON.stringify(Answer.parse(JSON.parse(stretch)));
    } catch {
      return [];
    }
  });
  return new Set(answers);
}

test("every reply with conflicting valid objects is refused", async () => {
  const conflicting = replies.filter(({ text }) => validAnswers(text).size > 1);
  const refused = { ok: false, faults: expect.arrayContaining([expect.stringContaining("conflicting")]) };
  expect(conflicting.length).toBeGreaterThan(0);
  expect(await readAll(conflicting)).toEqual(conflicting.map(() => refused));
  console.log(`${conflicting.length} replies hold conflicting valid objects`);
});

test("an answer read from an unlabelled reply stands in its text, letter for letter", async () => {
  const counts = {};
  for (const { kind, text, expected } of replies) {
    const result = await read(text);
    counts[kind] ??= { read: 0, refused: 0 };
    counts[kind][result.ok ? "read" : "refused"]++;
    if (!result.ok || expected !== null) continue;
    const bare = (written) => String(written).replace(/\\[nt]|[\\\s]/g, "");
    expect(bare(text)).toContain(bare(result.value.answer));
  }
  console.table(counts);
});
