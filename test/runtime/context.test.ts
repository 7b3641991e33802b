import { agent, flow, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import fc from "fast-check";
import { estimateTokenCount } from "tokenx";
import { describe, expect, it } from "vitest";
import { openApp, runOnce } from "../support/apps.js";

const call = (name, input = {}) => ({ calls: [{ name, input }] });
const last = ({ messages }) => messages.at(-1).text;
const sizes = (model) => model.calls.map(({ prompt }) => estimateTokenCount(prompt));

describe("on random plans", () => {
  const task = fc.record({
    needs: fc.array(fc.tuple(fc.nat(), fc.constantFrom("whole", "field", "order")), { maxLength: 3 }),
    isAgent: fc.boolean(),
  });

  it("no task's private data reaches a prompt whose manifest does not list its source", async () => {
    // Each marker names the task that made it, and appears in nothing that another task returns.
    const fetch = tool({
      name: "fetch",
      effect: "read",
      run: (_, { path }) => ({ open: "shared", own: `⟦${path}⟧` }),
    });
    const output = { type: "object", properties: { open: { type: "string" } } };
    const worker = agent({ name: "worker", model: "m", tools: [fetch], output });
    const desk = team({ name: "desk", lead: { model: "m" }, members: [fetch, worker] });
    const model = scriptedModel(({ tools, messages }) => {
      if (tools.length === 0) return "The answer.";
      return messages.length === 1 ? call("fetch") : { json: { open: "shared" } };
    });
    const app = await openApp({ models: { m: model }, store: ":memory:" });
    let markersSeen = 0;
    const property = fc.asyncProperty(fc.array(task, { minLength: 2, maxLength: 8 }), async (shapes) => {
      const tasks = shapes.map(({ needs, isAgent }, index) => {
        const links = index === 0 ? [] : needs.map(([at, how]) => [`t${at % index}`, how]);
        const input = links.flatMap(
          ([id, how]) => ({ whole: [`$${id}`], field: [`$${id}.open`], order: [] })[how],
        );
        return {
          task_id: `t${index}`,
          assignee: isAgent ? "worker" : "fetch",
          description: "Work",
          input,
          depends_on: links.map(([id]) => id),
        };
      });
      const before = model.calls.length;
      const run = await app.start(desk, "Go.", { plan: { tasks } });
      expect((await run.outcome()).status).toBe("done");
      const sent = model.calls.slice(before).map(({ prompt }) => prompt.match(/⟦.*?⟧/g)?.join() ?? "");
      const rebuilt = [];
      for (const { path, manifest } of (await run.trace()).tasks.filter(({ kind }) => kind === "model")) {
        const markers = JSON.stringify((await run.prompt(path)).messages).match(/⟦.*?⟧/g) ?? [];
        rebuilt.push(markers.join());
        const own = tasks.find(({ task_id }) => path.startsWith(`desk/plan-1/${task_id}/`));
        for (const source of markers.map((marker) => marker.slice(1, -1))) {
          markersSeen += 1;
          expect(manifest.flatMap(({ from }) => from)).toContain(source);
          const [, , id, inner] = source.split("/");
          // A transcript is its agent's alone, and a result named by a field travels by that field alone.
          if (inner) expect(own?.task_id).toBe(id);
          else if (own)
            expect(
              own.input.includes(`$${id}`) ||
                (own.depends_on.includes(id) && !own.input.includes(`$${id}.open`)),
            ).toBe(true);
        }
      }
      expect(rebuilt.sort()).toEqual(sent.sort());
    });
    await fc.assert(property, { seed: 4, numRuns: 60 });
    expect(markersSeen).toBeGreaterThan(100);
  });
});

describe("notes", () => {
  it("are shared only when published, with their source, and only with agents allowed to look", async () => {
    const models = {
      a: scriptedModel([
        call("publish_note", { text: "供应商 A is late", tags: ["risk"], confidence: 0.8 }),
        call("publish_note", { text: "Other", tags: ["misc"] }),
        "private-thought",
      ]),
      b: scriptedModel([
        call("find_notes", { tag: "risk" }),
        call("find_notes", { text: "供应商" }),
        "Seen.",
      ]),
      c: scriptedModel([call("find_notes"), "Refused."]),
    };
    const seat = (name, notes?) => agent({ name, model: name, notes });
    const steps = flow({ name: "steps" })
      .step("a", seat("a", "publish"))
      .step("b", seat("b", "read"), { needs: ["a"], input: () => "Go." })
      .step("c", seat("c"), { needs: ["a"], input: () => "Go." })
      .returns("b");
    const { outcome } = await runOnce(steps, "Go.", { models });
    const note = { text: "供应商 A is late", tags: ["risk"], source: "a at steps/a", confidence: 0.8 };
    expect(models.b.calls.slice(1).map((one) => JSON.parse(last(one)))).toEqual([[note], [note]]);
    expect(models.b.calls[2].prompt).not.toContain("private-thought");
    expect(last(models.c.calls[1])).toContain("You have no tool");
    expect(outcome.confidence).toBe(0.8);
  });
});

describe.each([
  ["English", "The supplier delivers the goods within thirty days. "],
  ["Chinese", "供应商应当在三十日内交付全部货物并承担运费。"],
])("what does not fit, in %s,", (_, sentence) => {
  const long = `${sentence.repeat(1000)}PENALTY 12%. ${sentence.repeat(1000)}`;

  it("goes by reference, openly, and can be searched and read in pages", async () => {
    const model = scriptedModel([
      call("read_more", { id: "input", find: "penalty" }),
      call("read_more", { id: "input", offset: 3 }),
      "12%.",
    ]);
    await runOnce(agent({ name: "a", model: "m", contextTokens: 2000 }), long, { models: { m: model } });
    expect(model.calls[0].prompt).toContain(`Only the outline of ${long.length} characters`);
    expect(last(model.calls[1])).toContain("PENALTY 12%");
    const page = JSON.parse(last(model.calls[2]));
    expect(page.text).toBe(long.slice(3, page.next_offset));
    expect(Math.max(...sizes(model))).toBeLessThanOrEqual(2000);
  });

  it("is summarised once, by the cheap model, however many agents need it", async () => {
    const models = { m: scriptedModel(() => "Read."), cheap: scriptedModel(["A delivery contract."]) };
    const reader = agent({ name: "reader", model: "m", contextTokens: 2000 });
    const steps = flow({ name: "steps" })
      .step("a", reader)
      .step("b", reader)
      .returns(({ a, b }) => a + b);
    expect((await runOnce(steps, long, { models, cheapModel: "cheap" })).outcome.output).toBe("Read.Read.");
    for (const { prompt } of models.m.calls) expect(prompt).toContain("A delivery contract.");
    models.cheap.assertDone();
  });

  it("in a long tool loop is compacted, and the prefix holds between compactions", async () => {
    const page = tool({ name: "page", effect: "read", run: ({ n }) => `page-${n} ${sentence.repeat(15)}` });
    let n = 0;
    const model = scriptedModel(() => (n++ < 18 ? call("page", { n }) : "Done."));
    const models = { m: model, cheap: scriptedModel(() => "Pages were read.") };
    const { outcome } = await runOnce(
      agent({ name: "a", model: "m", tools: [page], contextTokens: 2500 }),
      "Go.",
      { models, cheapModel: "cheap" },
    );
    expect(outcome.output).toBe("Done.");
    expect(Math.max(...sizes(model))).toBeLessThanOrEqual(2500);
    expect(model.calls.at(-1).prompt).toMatch(/Pages were read[\s\S]*page-18/);
    const breaks = model.calls.filter(
      ({ prompt }, at) => at > 0 && !prompt.startsWith(model.calls[at - 1].prompt),
    );
    expect(breaks.length).toBe(models.cheap.calls.length);
    expect(breaks.length).toBeLessThan(7);
  });
});

it("tells a run in a thread what came before it there, and nothing of other threads", async () => {
  const model = scriptedModel(["Order A-17 has shipped.", "Unrelated.", "Tomorrow."]);
  const app = await openApp({ runs: [agent({ name: "a", model: "m" })], models: { m: model } });
  for (const [text, thread] of [
    ["Where is it?", "x"],
    ["Secret?", "y"],
    ["When will it come?", "x"],
  ]) {
    await (await app.start("a", text, { thread })).outcome();
  }
  expect(model.calls[2].prompt).toMatch(/Where is it\?.*A-17 has shipped.*When will it come/s);
  expect(model.calls[2].prompt).not.toContain("Secret");
});
