import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { exactResponse } from "../../src/core/exact-response.js";
import { isLongNumber, parseJson } from "../../src/core/outside-json.js";

const ID = "1234567890123456789";

describe("parseJson", () => {
  test.each([
    ID,
    `-${ID}`,
    "9007199254740992",
    "1234567890123456800",
    `${ID}.0`,
    "1.234567890123456789e18",
    "12345678901234567.89",
    "0.1234567890123456789",
    "1e-400",
  ])("gives %s as text, as it was written", (written) => {
    expect(parseJson(`{"a":[${written}]}`)).toEqual({ a: [written] });
    expect(parseJson(written)).toBe(written);
  });

  test.each([
    "9007199254740991",
    "0.30000000000000004",
    "0.10000000000000001",
    "19.990000000000000000",
    "0.000000000000000000012",
    "6.02e23",
    "1.7976931348623157e308",
    "5e-324",
    "0e999",
  ])("gives %s as a number", (written) => {
    expect(parseJson(`[${written}]`)).toEqual([Number(written)]);
  });

  test.each(["1e400", "-1E+400"])("refuses %s, which is past the range of numbers", (written) => {
    expect(() => parseJson(`[${written}]`)).toThrow(`As a number, ${written} would be Infinity.`);
  });

  test("leaves digits inside strings alone, whatever is escaped around them", () => {
    const value = { [ID]: `\\" ${ID}`, path: "C:\\", said: `"${ID}"` };
    expect(parseJson(`[${JSON.stringify(value)},${ID}]`)).toEqual([value, ID]);
  });

  test.each([`{${ID}:1}`, `[0${ID}]`, `[${ID}`, `["${ID}`, `[${ID}.]`])("refuses %s", (text) => {
    expect(() => parseJson(text)).toThrow(SyntaxError);
  });

  test("reads back any number that JavaScript wrote, up to 2^53", () => {
    const numbers = fc.double({ noNaN: true, min: Number.MIN_SAFE_INTEGER, max: Number.MAX_SAFE_INTEGER });
    fc.assert(
      fc.property(numbers, (number) => parseJson(JSON.stringify(number)) === number),
      { seed: 1, numRuns: 2000 },
    );
  });

  test("keeps every digit of any whole number, among any strings", () => {
    fc.assert(
      fc.property(fc.string(), fc.bigInt(), fc.string(), (before, whole, after) => {
        const read = parseJson(`[${JSON.stringify(before)},${whole},${JSON.stringify(after)}]`);
        expect(Object.values(read ?? []).map(String)).toEqual([before, String(whole), after]);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test("reads megabytes of escapes, zeros and long numbers", () => {
    const zeros = `1${"0".repeat(2e6)}1`;
    const text = `[${JSON.stringify('\\"'.repeat(2e6))},${zeros},0.${zeros},${`${ID},`.repeat(5e4)}0]`;
    expect(parseJson(text)).toHaveLength(50_004);
  });
});

test("a long number is known in the spellings of YAML and of forms, and other text is none", () => {
  expect([`+${ID}`, `00${ID}`, `${ID}.`, `.${ID}`].filter((text) => !isLongNumber(text))).toEqual([]);
  expect(["", "+0000000000000000001.", `#${ID}`, `${ID}x`, "Infinity"].filter(isLongNumber)).toEqual([]);
});

describe("exactResponse", () => {
  const byteByByte = (text: string, type: string) =>
    new Response(ReadableStream.from([...Buffer.from(text)].map((byte) => Uint8Array.of(byte))), {
      status: 201,
      headers: { "content-type": type },
    });

  test("quotes long numbers in JSON, however it is labelled and cut into chunks", async () => {
    const response = exactResponse(byteByByte(`{"名":\n${ID},"n":1}`, "text/plain"));
    expect([response.status, await response.json()]).toEqual([201, { 名: ID, n: 1 }]);
  });

  test("quotes them in an event's data, and not in its id", async () => {
    const response = byteByByte(`id: ${ID}\r\ndata: {"a":${ID}}\r\n\r\n`, "text/event-stream");
    expect(await exactResponse(response).text()).toBe(`id: ${ID}\r\ndata: {"a":"${ID}"}\r\n\r\n`);
  });

  test("leaves plain text alone", async () => {
    expect(await exactResponse(byteByByte(ID, "text/plain")).text()).toBe(ID);
  });
});
