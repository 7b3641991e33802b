import { expect, onTestFinished, test } from "vitest";
import { expectRefusal, project } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";
import { requests } from "./requests.js";

const lines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");
const FILES = {
  "train.jsonl": lines(requests),
  "test.jsonl": lines([{ text: "kindly track my parcel", label: "shipping" }]),
};
const EVAL = ["eval", "routing", "--train", "train.jsonl", "--test", "test.jsonl"];

test("it scores several files, saved with a BOM, CRLF and blank lines, and needs no project", async () => {
  const more = `\uFEFF{"text":"zebra","label":"oos"}\r\n\r\n{"text":"quokka","label":7,"id":1}\r\n`;
  const { json, cli } = project({ ...FILES, "more.jsonl": more });
  const { value, stderr } = await json(...EVAL, "more.jsonl");
  expect(value).toMatchObject({ accuracy: 1, coverage: 1, precision: 1, inScope: 1, outOfScope: 2 });
  expect(stderr).toContain("no training example has the label: 7\n");
  expect(await cli(...EVAL)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^accuracy +1\.0000/) });
});

test.each([
  ['{"text":"a","label":"b"}\n\n{"text":', "test.jsonl:3:9  This is not valid JSON"],
  ['[\n{"text":"a","label":"b"}\n]', "test.jsonl:1  This is a JSON list"],
  ['```jsonl\n{"text":"a","label":"b"}\n```', "Remove the Markdown fence"],
  ['{"text":"a","label":"b"},', "a comma follows"],
  ['{"text":"a","label":"Shipping"}', 'The label "Shipping" is "shipping" at train.jsonl:'],
  ['{"query":"a","label":"b"}', 'test.jsonl:1  "text" must be a string.'],
  ['{"text":"a"}', 'test.jsonl:1  "label" must be'],
  ["\n", "test.jsonl is empty."],
])("%j is refused", async (content, message) => {
  expectRefusal(await project({ ...FILES, "test.jsonl": content }).cli(...EVAL), message);
});

test("--embeddings takes an alias from the project, and a refusal is reported plainly", async () => {
  const server = await startModelServer(() => ({ status: 401, body: { error: { message: "No entry." } } }));
  onTestFinished(server.close);
  const config = `embeddings:\n  small: { baseURL: "${server.baseURL}", model: tiny }\nwaits:\n  pause: { for: 1s }\n`;
  const { cli } = project({ ...FILES, "convoke.yaml": config });
  const { code, stderr } = await cli(...EVAL, "--embeddings", "small");
  expect(stderr).toMatch(/^Model "small" at .* refused the key/m);
  expect([code, server.requests[0].body.model]).toEqual([1, "tiny"]);
  expectRefusal(await cli(...EVAL, "--embeddings", "smal"), 'Did you mean "small"?');
});

test("it says what the embeddings took, since it has no ledger", async () => {
  const server = await startModelServer(({ body }) => ({
    status: 200,
    body: { data: body.input.map((text) => ({ embedding: [1, text.length] })), usage: { prompt_tokens: 7 } },
  }));
  onTestFinished(server.close);
  const config = `embeddings:\n  small: { baseURL: "${server.baseURL}", model: tiny }\nwaits:\n  pause: { for: 1s }\n`;
  const { stderr } = await project({ ...FILES, "convoke.yaml": config }).cli(
    ...EVAL,
    "--embeddings",
    "small",
  );
  expect(stderr).toContain(`Embedding took ${server.requests.length} model call`);
});
