import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { read } from "./pages.js";

/** Each client's own list of names, from the types of its source. A retired name is taken off it. */
const LISTS = {
  openai: ["openai/src/responses/openai-responses-options", "openai/src/embedding/openai-embedding-options"],
  anthropic: ["anthropic/src/anthropic-messages-options"],
  google: ["google/src/google-generative-ai-options", "google/src/google-generative-ai-embedding-options"],
  deepseek: ["deepseek/src/chat/deepseek-chat-options"],
  qwen: ["alibaba/src/alibaba-chat-options", "alibaba/src/alibaba-embedding-options"],
};

function listedBy(prefix: string): string[] {
  return LISTS[prefix].flatMap((file) => {
    const [, union] = /export type \w+ModelId =(.*?)\(string & \{\}\)/s.exec(
      read(`node_modules/@ai-sdk/${file}.ts`),
    );
    return Array.from(union.matchAll(/\| '([^']+)'/g), ([, name]) => name);
  });
}

const within = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && /\.(md|ya?ml|[cm]?[jt]s|json|example)$/.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name));
const files = [
  "README.md",
  "README.zh-CN.md",
  "compose.yaml",
  "convoke.schema.json",
  ...["docs", "templates", "examples", "src"].flatMap(within),
];

/** A name after a provider's prefix, or given to its client, as in `openai("gpt-5")`. */
const NAMED =
  /(?<![\w@/.])(?<!\w-)(openai|anthropic|google|deepseek|qwen|alibaba)(?:\/|\(")([a-z][\w.-]*\w)/g;
const namesIn = (text) =>
  Array.from(text.matchAll(NAMED), ([, prefix, name]) => [prefix.replace("alibaba", "qwen"), name]);
const unlistedIn = (text) => namesIn(text).filter(([prefix, name]) => !listedBy(prefix).includes(name));

it("names only models that their providers' clients list, in the manual, templates, examples and messages", () => {
  const prefixes = new Set(files.flatMap((file) => namesIn(read(file)).map(([prefix]) => prefix)));
  expect([...prefixes].sort()).toEqual(Object.keys(LISTS).sort());
  expect(files.flatMap((file) => unlistedIn(read(file)).map((name) => `${file}: ${name.join("/")}`))).toEqual(
    [],
  );
});

it("would notice a retired or misspelt name", () => {
  const text =
    'deepseek/deepseek-chat, MODEL:-alibaba/qwen-pluss, anthropic("claude-2"), openai-compatible/openai/x1';
  expect(unlistedIn(text).map(([, name]) => name)).toEqual(["deepseek-chat", "qwen-pluss", "claude-2"]);
});
