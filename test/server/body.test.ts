import { tool } from "convoke";
import { describe, expect, it } from "vitest";
import { codeOf, startDesk } from "./desk.js";

const MB = 1024 * 1024;
const nested = (depth) => `{"name":"echo","input":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`;

async function poster() {
  const { server, as } = await startDesk();
  const ann = await as("ann", "requester");
  const read = async (response) => ({ status: response.status, body: await response.json() });
  const init = (body) => ({
    method: "POST",
    body,
    duplex: "half",
    headers: { authorization: `Bearer ${ann.key}` },
  });
  return {
    post: async (body) => read(await ann.raw("/v1/runs?wait=30", init(body))),
    /** With no socket between, so that the chunks arrive as they were made. */
    hand: async (body) =>
      read(await server.fetch(new Request("http://localhost/v1/runs?wait=30", init(body)))),
  };
}

/** A body that never ends, and counts what was taken of it. */
function endless(first, filler) {
  const taken = { bytes: 0 };
  const stream = new ReadableStream({
    start: (controller) => controller.enqueue(Buffer.from(first)),
    pull(controller) {
      taken.bytes += 65_536;
      controller.enqueue(Buffer.alloc(65_536, filler));
    },
  });
  return { stream, taken };
}

describe("a body", () => {
  it.each([
    [
      "over 10 MB",
      () => JSON.stringify({ name: "echo", input: "x".repeat(10 * MB) }),
      "413 too-large",
      "10 MB",
    ],
    ["101 deep", () => nested(101), "400 too-deep", "100 levels"],
    ["cut off", () => '{"name": "echo"', "400 malformed", "not valid JSON"],
    [
      "not UTF-8",
      () => Buffer.from('{"name":"echo","input":"\xc4\xe3"}', "latin1"),
      "400 malformed",
      "utf-8",
    ],
    ["a list", () => "[]", "400 bad-input", "expected object"],
    ["missing", () => undefined, "400 bad-input", "name"],
    [
      "holding a number too great for JSON",
      () => '{"name":"echo","input":1e999}',
      "400 bad-input",
      "Infinity",
    ],
  ])("that is %s is refused with the cause, and the server goes on", async (_, body, code, cause) => {
    const { post } = await poster();
    const refused = await post(body());
    expect([codeOf(refused), refused.body.error.message]).toEqual([code, expect.stringContaining(cause)]);
    expect((await post('{"name":"echo"}')).status).toBe(200);
  });

  it("is refused as it arrives, with no declared length", async () => {
    const { hand, post } = await poster();
    const large = endless('{"input":"', "x");
    expect(codeOf(await hand(large.stream))).toBe("413 too-large");
    expect(large.taken.bytes).toBeLessThan(11 * MB);
    const deep = endless('{"input":', "[");
    expect(codeOf(await hand(deep.stream))).toBe("400 too-deep");
    expect(deep.taken.bytes).toBeLessThan(MB);
    const chunked = new Blob(['{"input":"', "x".repeat(12 * MB)]).stream();
    expect(codeOf(await post(chunked))).toBe("413 too-large");
  });

  it("may be 100 deep, 9 MB, or begin with a byte-order mark", async () => {
    const { post } = await poster();
    for (const body of [
      nested(100),
      `{"name":"echo","input":"${"x".repeat(9 * MB)}"}`,
      '\ufeff{"name":"echo"}',
    ]) {
      expect((await post(body)).body.status).toBe("done");
    }
  });

  it("reads the same when split at every byte, with brackets and escapes in its text", async () => {
    const { hand } = await poster();
    const input = ["\\", `"${"[{".repeat(200)}`, "退货 🙂 \u0000 \ud800"];
    const bytes = [...Buffer.from(JSON.stringify({ name: "echo", input }))].map((byte) =>
      Uint8Array.of(byte),
    );
    expect((await hand(ReadableStream.from(bytes))).body.output).toEqual(input);
  });

  it("is refused once its tenant is sending 200 MB at once, and no longer when those have ended", async () => {
    const { hand } = await poster();
    const senders = [];
    const filler = Buffer.alloc(10 * MB, " ");
    const stalled = Array.from({ length: 21 }, () =>
      hand(new ReadableStream({ start: (sender) => senders.push(sender) && sender.enqueue(filler) })),
    );
    expect(codeOf(await Promise.race(stalled))).toBe("429 overloaded");
    for (const sender of senders) sender.error(new Error("Gone."));
    await Promise.all(stalled);
    expect((await hand('{"name":"echo"}')).status).toBe(200);
  });
});

describe("attached files", () => {
  const sized = tool({ name: "sized", effect: "read", run: (_, { file }) => file("a.txt").text.length });
  const attach = async (size) => {
    const ann = await (await startDesk({ runs: [sized] })).as("ann", "requester");
    return ann.run("sized", "Go.", {
      files: [{ name: "a.txt", base64: Buffer.alloc(size, "x").toString("base64") }],
    });
  };

  it("may be 50 MB, and no more", async () => {
    expect((await attach(50 * MB)).output).toBe(50 * MB);
    expect((await attach(50 * MB + 1)).error.message).toBe(
      "a.txt is over the limit of 50 MB for an attached file.",
    );
  });

  it.each([
    ["one passes 50 MB", 0, "50 MB for an attached file", 68],
    ["they pass 100 MB together", 2, "100 MB for one run", 135],
  ])("are refused as they arrive, once %s", async (_, earlier, cause, most) => {
    const { hand } = await poster();
    const before = `{"name":"a.txt","base64":"${"A".repeat(60 * MB)}"},`.repeat(earlier);
    const { stream, taken } = endless(`{"name":"echo","files":[${before}{"name":"z.txt","base64": "`, "A");
    expect((await hand(stream)).body.error.message).toContain(cause);
    expect(before.length + taken.bytes).toBeLessThan(most * MB);
  });
});
