import { renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { agent, check, knowledge, loadProject, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { openApp, runOnce, tempStore } from "../support/apps.js";
import { folderOf, searching } from "./folders.js";

const FILES = {
  "returns.md": "# Returns\nWithin 30 days.\n## Refunds\nA refund takes five days.",
  "zh/配送.txt": "偏远地区的运费是二十元。",
};
const GBK = Buffer.from("cdcbbfee", "hex");

describe("indexing", () => {
  it("follows files that are added, edited and deleted, and touches no other", async () => {
    const [from, store] = [folderOf(FILES), tempStore()];
    const first = await searching(from, {}, { store });
    expect(await first.passages("How long do refunds take?")).toEqual([
      { source: "returns.md > Returns > Refunds", text: "A refund takes five days." },
    ]);

    const { app, passages, sources } = await searching(from, {}, { store });
    const replace = vi.spyOn(servicesOf(app).store.knowledgeFiles, "replace");
    expect(await sources("运费多少")).toEqual(["zh/配送.txt"]);
    folderOf({ "returns.md": FILES["returns.md"].replace("five", "nine"), "new.json": '{"gift": 1}' }, from);
    await expect.poll(async () => (await passages("refund"))[0].text, { timeout: 20_000 }).toContain("nine");
    rmSync(join(from, "new.json"));
    await expect.poll(() => sources("gift five"), { timeout: 20_000 }).toEqual([]);
    expect(replace.mock.calls.map(([, file]) => file)).toEqual(["new.json", "returns.md", "new.json"]);
  });

  it("ends an agent's cached answers when a file is edited", async () => {
    const from = folderOf(FILES);
    const clerk = agent({
      name: "clerk",
      model: "m",
      cache: "1h",
      tools: [knowledge({ name: "policy", from })],
    });
    const m = scriptedModel(({ messages }) =>
      messages.at(-1).role === "tool"
        ? messages.at(-1).text
        : { calls: [{ name: "policy", input: { query: "refund" } }] },
    );
    const app = await openApp({ runs: [clerk], models: { m } });
    const answer = async () => (await (await app.start(clerk, "How long?")).outcome()).output;
    expect(await answer()).toContain("five days");
    expect([await answer(), m.calls.length]).toEqual([expect.stringContaining("five days"), 2]);
    folderOf({ "returns.md": FILES["returns.md"].replace("five", "nine") }, from);
    await expect.poll(answer, { timeout: 20_000 }).toContain("nine days");
  });

  it("lets other runs finish meanwhile", async () => {
    const text = Array.from({ length: 3000 }, (_, at) => `# ${at}\n${`word${at} `.repeat(30)}`).join("\n");
    const { app, sources } = await searching(folderOf({ "long.md": text }), { timeout: "30s" });
    const { search } = servicesOf(app).store;
    const count = async () =>
      (await search.page({ tenant: "", name: 'knowledge ["policy",[]]' }, 3000)).length;
    const found = sources("word2999");
    await expect.poll(count, { interval: 1, timeout: 20_000 }).toBeGreaterThan(0);
    await (await app.start(tool({ name: "other", effect: "read", run: () => 1 }))).outcome();
    expect(await count()).toBeLessThan(3000);
    expect(await found).toEqual(["long.md > 2999"]);
  });

  it("says what it could not read, to the caller, the operator and check, and searches the rest", async () => {
    const bad = { "a.txt": GBK, "b.doc": "x", ".git/config": "refund", "~$b.docx": "x" };
    const from = folderOf({ ...FILES, ...bad });
    symlinkSync(join(from, "gone.md"), join(from, "c.md"));
    symlinkSync(from, join(from, "zh/loop"));
    const unread = [
      /^a.txt:1 .* not UTF-8/,
      /^b.doc is not a kind of file/,
      /^c.md cannot be opened: no such file or directory.$/,
    ];
    const { outcome, errors } = await searching(from);
    const { output } = await outcome("refund");
    expect(output).toEqual({
      passages: [expect.anything()],
      unread: unread.map((one) => expect.stringMatching(one)),
    });
    expect(errors).toEqual([
      `knowledge "policy" left out what it could not read: ${output.unread.join("\n")}`,
    ]);
    const { notes } = await check({ runs: [knowledge({ name: "policy", from })] });
    expect(notes).toEqual(output.unread.map((one) => `knowledge "policy": ${one}`));
    expect(await (await searching(from, { encodings: { "a.txt": "gbk" } })).sources("退款")).toEqual([
      "a.txt",
    ]);
  });

  it("fails plainly without its folder", async () => {
    const from = join(folderOf({}), "gone");
    const message = `knowledge "policy" cannot list its folder ${from}: no such file or directory.`;
    await expect(check({ runs: [knowledge({ name: "policy", from })] })).rejects.toThrow(message);
    expect(await (await searching(from)).outcome("refund")).toMatchObject({
      status: "failed",
      error: { message },
    });
  });
});

describe("restricted files", () => {
  const staff = {
    "staff/limits.md": "Refund up to 500.",
    "staff/pay/a.md": "Refund bonus.",
    "staff/b.doc": "x",
    "staffing.md": "Refund desk.",
  };
  const restricted = { "./staff/": ["staff"], "staff/pay": ["hr"] };
  const as = (...scopes) => ({ requester: { id: "u", scopes } });

  it("are found, and named, only for those with every scope above them", async () => {
    const { sources, outcome } = await searching(folderOf(staff), { restricted });
    expect((await outcome("refund", as("hr"))).output).toEqual({
      passages: [{ source: "staffing.md", text: "Refund desk." }],
    });
    expect((await sources("refund", as("staff"))).sort()).toEqual(["staff/limits.md", "staffing.md"]);
    expect(await sources("refund", as("staff", "hr"))).toHaveLength(3);
  });

  it("are hidden as soon as they are restricted, and are not opened by a new name", async () => {
    const [from, store] = [folderOf(staff), tempStore()];
    expect(await (await searching(from, {}, { store })).sources("bonus", as())).toEqual(["staff/pay/a.md"]);
    expect(await (await searching(from, { restricted }, { store })).sources("bonus", as())).toEqual([]);
    renameSync(join(from, "staff/pay"), join(from, "pay"));
    const { error } = await (await searching(from, { restricted }, { store })).outcome("bonus");
    expect(error.message).toContain('restricts "staff/pay", but its folder has no file there');
  });
});

describe("citations", () => {
  async function answering(text, options = {}) {
    const policy = knowledge({ name: "policy", from: folderOf(FILES) });
    const m = scriptedModel([{ calls: [{ name: "policy", input: { query: "days 运费" } }] }, text]);
    return (
      await runOnce(agent({ name: "clerk", model: "m", tools: [policy], ...options }), "Hi", {
        models: { m },
      })
    ).outcome;
  }

  it("lead to the passages that were found and cited, and to no others", async () => {
    const { citations } = await answering(
      "二十元【zh/配送.txt】。Five days [returns.md > Returns > Refunds], or [returns.md > Returns > Cash].",
    );
    const path = "clerk/turn-1.call-0";
    expect(citations).toEqual([
      { source: "zh/配送.txt", path, text: FILES["zh/配送.txt"] },
      { source: "returns.md > Returns > Refunds", path, text: "A refund takes five days." },
    ]);
  });

  it("carry no text past an output guard", async () => {
    const { citations } = await answering("[zh/配送.txt]", { guards: { output: () => undefined } });
    expect(citations).toEqual([{ source: "zh/配送.txt", path: "clerk/turn-1.call-0" }]);
  });
});

describe("an embedding model", () => {
  /** A script for a model: it knows that "money back" and "refund" are one meaning. */
  function embedder() {
    const texts = [];
    const model = {
      specificationVersion: "v3",
      provider: "script",
      modelId: "meanings",
      isDown: false,
      isBlind: false,
      async doEmbed({ values }) {
        if (model.isDown) throw new Error("It is down.");
        texts.push(...values);
        const embeddings = values.map((text) =>
          [0.1, Number(/money back|refund/i.test(text)), Number(/运费/.test(text))].map((one) =>
            model.isBlind ? 1 : one,
          ),
        );
        return { embeddings, usage: { tokens: 10 * values.length }, warnings: [] };
      },
    };
    return { model, texts, config: { embeddings: { e: model } } };
  }

  it("finds other words for a thing, yields to a clear match, and is paid for once", async () => {
    const { texts, config } = embedder();
    const [from, store] = [folderOf(FILES), tempStore()];
    const { app, outcome } = await searching(from, { embeddings: "e" }, { ...config, store });
    const { output, usage } = await outcome("money back");
    expect([output.passages.map(({ text }) => text), usage.inputTokens]).toEqual([
      ["A refund takes five days."],
      10,
    ]);
    expect(JSON.stringify(await app.cost())).toContain('"inputTokens":60');
    const later = await searching(from, { embeddings: "e" }, { ...config, store });
    expect((await later.sources("money back within 30"))[0]).toBe("returns.md > Returns");
    expect(texts.filter((text) => text.includes("\n"))).toHaveLength(3);
  });

  it("finds nothing that is restricted", async () => {
    const options = { embeddings: "e", restricted: { "returns.md": ["staff"] } };
    const { sources } = await searching(folderOf(FILES), options, embedder().config);
    expect(await sources("money back", { requester: { id: "u" } })).toEqual([]);
  });

  it("is done without when it fails, which is reported", async () => {
    const { model, config } = embedder();
    model.isDown = true;
    const { sources, errors } = await searching(folderOf(FILES), { embeddings: "e" }, config);
    expect(await sources("运费")).toEqual(["zh/配送.txt"]);
    await expect
      .poll(() => errors, { timeout: 20_000 })
      .toEqual([expect.stringMatching(/searched without "e".*It is down/)]);
  });

  it("is not used for text that it cannot tell apart, which is reported", async () => {
    const { model, texts, config } = embedder();
    model.isBlind = true;
    const { sources, errors } = await searching(folderOf(FILES), { embeddings: "e" }, config);
    expect(await sources("refund")).toEqual(["returns.md > Returns > Refunds"]);
    expect([texts.includes("refund"), errors]).toEqual([
      false,
      [expect.stringContaining('alphabetic text without "e"')],
    ]);
  });

  it("must be defined", async () => {
    const runs = [knowledge({ name: "policy", from: folderOf(FILES), embeddings: "nope" })];
    await expect(check({ runs })).rejects.toThrow(/"policy".*"nope"/);
  });
});

it("is defined in YAML, with its folder beside the file", async () => {
  const project = folderOf({
    "convoke.yaml": "knowledge:\n  policy:\n    from: ./docs\n",
    "docs/a.md": "Refunds.",
  });
  const app = await openApp((await loadProject(join(project, "convoke.yaml"))).config);
  const { output } = await (await app.start("policy", { query: "refund", limit: 1 })).outcome();
  expect(output).toEqual({ passages: [{ source: "a.md", text: "Refunds." }] });
});

it.each([
  [{}, '"from"'],
  [{ from: new URL("https://example.com/") }, "the path of a folder"],
  [{ from: ".", restricted: { a: "staff" } }, "restricted"],
  [{ from: ".", effect: "once" }, '"effect"'],
])("refuses the options %j", (options, message) => {
  expect(() => knowledge({ name: "policy", ...options })).toThrow(message);
});
