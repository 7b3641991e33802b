import { runInNewContext } from "node:vm";
import { flow, tool, wait } from "convoke";
import { describe, expect, test } from "vitest";
import { toJson } from "../../src/core/json.js";
import { openApp, runOnce } from "../support/apps.js";

class Secretive {
  readonly #cents = 5;
  cents() {
    return this.#cents;
  }
}

class Priced {
  readonly currency = "USD";
  get amount() {
    return 5;
  }
}

describe("a value that JSON would mangle is refused, with its place", () => {
  test.each([
    ["a Buffer", Buffer.from("%PDF")],
    ["a Uint8Array", Uint8Array.of(1)],
    ["a Float32Array", Float32Array.of(1)],
    ["a ArrayBuffer", new ArrayBuffer(1)],
    ["a Blob", new Blob(["x"])],
    ["a Map", new Map([["a", 1]])],
    ["a Set", new Set([1])],
    ["a Promise", Promise.resolve(1)],
    ["a BigInt", 1n],
    ["NaN", Number.NaN],
    ["-Infinity", Number.NEGATIVE_INFINITY],
    ["an invalid Date", new Date("soon")],
    ["an Error", new Error("no")],
    ["a function", () => 1],
    ["a symbol", Symbol("s")],
    ["an instance of RegExp", /a/],
    ["an instance of Secretive", new Secretive()],
    ["an instance of Priced", new Priced()],
    ["an instance of Dearer", new (class Dearer extends Priced {})()],
    ["a Map", { toJSON: () => new Map() }],
  ])("%s", (found, value) => {
    expect(() => toJson({ rows: [value] }, "It")).toThrow(`It holds ${found} at rows.0, which JSON cannot`);
  });
});

test("whatever JSON carries whole is used", () => {
  class Row {
    readonly id = 1;
    save() {}
  }
  class Money extends Priced {
    toJSON() {
      return `${this.amount} ${this.currency}`;
    }
  }
  const given = [new Row(), new Money(), new Date(0), new URL("http://a.test/"), { gone: undefined }];
  expect(toJson([...given, Object.create(null), runInNewContext("({})")], "It")).toEqual([
    { id: 1 },
    "5 USD",
    "1970-01-01T00:00:00.000Z",
    "http://a.test/",
    {},
    {},
    {},
  ]);
});

describe("a Buffer is refused wherever code hands over a value", () => {
  const bytes = () => ({ pdf: Buffer.from("%PDF") });
  const echo = (options = {}) => tool({ name: "echo", effect: "read", run: (input) => input, ...options });
  const steps = (step = {}) => flow({ name: "steps" }).step("a", echo(), step);
  const REFUSAL = /holds a Buffer at \S*pdf/;

  test.each([
    ["a tool's result", () => echo({ run: bytes })],
    ["an output guard's", () => echo({ guards: { output: bytes } })],
    ["a step's input", () => steps({ input: bytes }).returns("a")],
    ["a flow's result", () => steps().returns(bytes)],
  ])("%s", async (_, make) => {
    const { outcome } = await runOnce(make());
    expect(outcome).toMatchObject({ status: "failed", error: { message: expect.stringMatching(REFUSAL) } });
  });

  test("a run's input", async () => {
    await expect(runOnce(echo(), bytes())).rejects.toThrow(REFUSAL);
  });

  test("a stub", async () => {
    await expect(runOnce(echo(), null, {}, { rehearsal: { stubs: { echo: bytes() } } })).rejects.toThrow(
      REFUSAL,
    );
  });

  test("a signal's value", async () => {
    const parcel = wait({ name: "parcel", signal: "back" });
    const run = await (await openApp({ runs: [parcel] })).start(parcel, null);
    await expect(run.signal("back", bytes())).rejects.toThrow(REFUSAL);
  });
});
