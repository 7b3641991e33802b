import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { valueFrom } from "../../src/cli/values.js";
import { project } from "../support/cli.js";

const TICKET = '{\n  "text": "退货"\n}\n';

function read(content: string | Buffer, name = "工单 1.json") {
  return valueFrom(undefined, join(project({ [name]: content }).dir, name));
}

describe("an input file", () => {
  it.each([
    ["UTF-8", TICKET],
    ["UTF-8 with a byte-order mark and CRLF", `\uFEFF${TICKET.replaceAll("\n", "\r\n")}`],
    ["UTF-16", Buffer.from(`\uFEFF${TICKET}`, "utf16le")],
    ["big-endian UTF-16", Buffer.from(`\uFEFF${TICKET}`, "utf16le").swap16()],
  ])("failure 31: is read under a Chinese name with a space, as %s", async (_, content) => {
    expect(await read(content)).toEqual({ text: "退货" });
  });

  it("keeps a replacement character that was really written", async () => {
    expect(await read('"\uFFFD"')).toBe("\uFFFD");
  });

  it.each([
    [
      "GBK",
      Buffer.from('{\n  "text": "\xcd\xcb\xbb\xf5"}', "latin1"),
      /json:2:\d+ {2}.*encoding is not UTF-8.*GBK/,
    ],
    ["a missing comma", '{\n  "a": 1\n  "b": 2 }', "json:3:3  This is not valid JSON: comma expected."],
    ["a repeated key", '{"cents": 1, "b": {"cents": 2}, "cents": 3}', 'json:1:33  "cents" is given twice'],
    ["an id too long for a number", '{"id": 12345678901234567890}', "would lose digits. Put it in quotes."],
    ["a trailing comma", '{"a": 1,\n}', "a comma follows the last item"],
    ["a comment", "// note\n{}", "it has a comment"],
    ["a Markdown fence", "```json\n{}\n```", "Remove the Markdown fence."],
    ["curly quotes", "{“a”: 1}", "Type it in ASCII."],
    ["endless nesting", "[".repeat(100_000), "limit of 100 levels"],
    ["prose in a .json file", "hello", "not valid JSON"],
    ["nothing", "\n", "is empty"],
  ])("is refused for %s", async (_, content, message) => {
    await expect(read(content)).rejects.toThrow(message);
  });
});

describe("a value on the command line", () => {
  it.each([
    ["42", 42],
    ['"42"', "42"],
    ["007", "007"],
    ["[urgent] call back", "[urgent] call back"],
  ])("%s is %j", async (text, value) => {
    expect(await valueFrom(text)).toEqual(value);
  });

  it("is refused when it was surely meant as JSON", async () => {
    await expect(valueFrom("{result: 1}")).rejects.toThrow("not valid JSON");
  });
});
