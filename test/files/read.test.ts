import { readFileSync } from "node:fs";
import { agent, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { unzipSync, zipSync } from "fflate";
import { describe, expect, it } from "vitest";
import { readAttachment } from "../../src/files/read.js";
import { openApp, runOnce } from "../support/apps.js";

const read = (name, data, encoding?) => readAttachment({ name, data: Buffer.from(data), encoding });
const CLEAN = '品名,price,note\n螺栓,"1,5","say ""hi"""\nnut,2,';
const GBK = Buffer.from("c6b7c3fb2c70726963650ac2ddcba82c32", "hex");

describe("a table reads the same", () => {
  it.each([
    ["with a byte-order mark and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}\r\n`],
    ["in UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
    ["with semicolons", '品名;price;note\n螺栓;1,5;"say ""hi"""\nnut;2;'],
    ["with Excel's hint", 'sep=|\n品名|price|note\n螺栓|1,5|"say ""hi"""\nnut|2|'],
    ["with tabs", '品名\tprice\tnote\n螺栓\t1,5\t"say ""hi"""\nnut\t2'],
    ["with empty rows", `\n${CLEAN.replace("\nnut", "\n,,\n\nnut")}\n,,\n`],
    ["under a title", `Prices for May,,\n\n${CLEAN}`],
  ])("%s", async (_, data) => {
    expect((await read("价格.CSV", data)).text).toBe(CLEAN);
  });

  it("and keeps its title", async () => {
    expect((await read("a.csv", `Prices for May\n${CLEAN}`)).title).toBe("Prices for May");
  });
});

it("GBK is refused by name, and read right with its option", async () => {
  await expect(read("a.csv", GBK)).rejects.toThrow(/a\.csv:1.*GBK.*--encoding gbk/);
  expect((await read("a.csv", GBK, "gbk")).text).toBe("品名,price\n螺栓,2");
  expect((await read("a.txt", Buffer.from("c3a9cca8", "hex"), "gbk")).text).toBe("茅台");
});

it.each([
  ["fir.xlsx", "supplier,unit price,currency,freight,days\nFir Fabrication,3.7,EUR,240,40"],
  ["gum.docx", "freight of 410.\nDelivery takes 20 days."],
  ["样本金属.pdf", "钢支架单价 CNY 27.8"],
])("%s gives its text", async (name, text) => {
  expect((await read(name, readFileSync(`examples/supplier-quotes/quotes/${name}`))).text).toContain(text);
});

it.each([
  ["scan.pdf", readFileSync("test/files/scan.pdf"), /no text/],
  ["locked.pdf", readFileSync("test/files/locked.pdf"), /password/],
  ["broken.xlsx", "not a workbook", /damaged/],
  ["empty.txt", " \n", /no text/],
])("%s is unread, and says why", async (name, data, why) => {
  expect(await read(name, data)).toEqual({ name, unread: expect.stringMatching(why) });
});

it.each([
  ["big.txt", () => new Uint8Array(51 * 2 ** 20)],
  ["bomb.docx", () => zipSync({ "word/document.xml": new Uint8Array(51 * 2 ** 20) }, { level: 1 })],
])("%s is refused for its size", async (name, data) => {
  await expect(readAttachment({ name, data: data() })).rejects.toMatchObject({ code: "too-large" });
});

describe("in a run", () => {
  const files = ["a", "b"].map((name) => ({ name: `${name}.txt`, data: Buffer.from(`words-of-${name}`) }));

  it("a member sees only the files whose handles it is given", async () => {
    const model = scriptedModel(["Read."]);
    const plan = { tasks: [{ task_id: "t1", assignee: "reader", input: "$input.files.1" }], returns: "t1" };
    await runOnce(
      team({ name: "desk", members: [agent({ name: "reader", model: "m" })] }),
      null,
      { models: { m: model } },
      { files, plan },
    );
    expect(model.calls[0].prompt.match(/words-of-./g)).toEqual(["words-of-b"]);
  });

  it("files that an input has no place for are refused, not dropped", async () => {
    const strict = tool({
      name: "strict",
      effect: "read",
      input: { type: "object", properties: {} },
      run: () => 1,
    });
    await expect(runOnce(strict, {}, {}, { files })).rejects.toThrow("takes no files");
  });
});

it.each([
  ["Quote from Acme, March\nItem;Price\nBolt;1,50\nNut;0,75", 'Item,Price\nBolt,"1,50"\nNut,"0,75"'],
  ["Item;Price, EUR\nBolt;1,50", 'Item,"Price, EUR"\nBolt,"1,50"'],
  [",Price\nBolt,5", ",Price\nBolt,5"],
])("the table %j keeps its cells", async (data, text) => {
  expect((await read("a.csv", data)).text).toBe(text);
});

it("a table in a document keeps its empty cells", async () => {
  const parts = unzipSync(readFileSync("examples/supplier-quotes/quotes/gum.docx"));
  const row = (...cells) =>
    `<w:tr>${cells.map((cell) => `<w:tc><w:p><w:r><w:t>${cell}</w:t></w:r></w:p></w:tc>`).join("")}</w:tr>`;
  const table = `<w:tbl>${row("Item", "Discount", "Freight")}${row("Bolt", "", "40")}</w:tbl></w:body>`;
  parts["word/document.xml"] = Buffer.from(
    Buffer.from(parts["word/document.xml"]).toString().replace("</w:body>", table),
  );
  expect((await read("a.docx", zipSync(parts))).text).toContain("Item,Discount,Freight\nBolt,,40");
});

it("a cache tells apart two files of one name, and a guard sees each", async () => {
  const guards = { input: (text) => text.replace("4111", "[card]") };
  const app = await openApp({
    runs: [
      tool({ name: "t", effect: "read", cache: "1h", guards, run: (_, { file }) => file("a.txt").text }),
    ],
  });
  const outputs = [];
  for (const text of ["one", "two 4111"]) {
    outputs.push(
      (await (await app.start("t", "Go.", { files: [{ name: "a.txt", data: Buffer.from(text) }] })).outcome())
        .output,
    );
  }
  expect(outputs).toEqual(["one", "two [card]"]);
});

it("a run's files are refused past 100 MB together", async () => {
  const data = new Uint8Array(40 * 2 ** 20);
  const files = ["a", "b", "c"].map((name) => ({ name: `${name}.pdf`, data }));
  await expect(
    runOnce(tool({ name: "t", effect: "read", run: () => 1 }), "Go.", {}, { files }),
  ).rejects.toThrow("100 MB");
});

it.each([
  ['a,b\n1,2\n3,"5 inch\n4,5', /a\.csv:3 .*never closed/],
  ['sep=;\na;b\n3;"5 inch\n', /a\.csv:3 .*never closed/],
  [Buffer.from("a,é\n", "utf16le"), /a\.csv:1 .*NUL.*utf-16le/],
  [`${"a,".repeat(20_000)}a\n${"1\n".repeat(10_000)}`, /The text of a\.csv is over the limit/],
])("a table is refused with its cause (%#)", async (data, cause) => {
  await expect(read("a.csv", data)).rejects.toThrow(cause);
});

it("a table that stands away from the corner reads the same", async () => {
  expect(await read("a.csv", ",,\n,May\n,a,b\n,,2")).toEqual({
    name: "a.csv",
    title: "May",
    text: "a,b\n,2",
  });
});

it("a large table gives what a small one does, and so do its refusals", async () => {
  const rows = "螺栓,2\n".repeat(50_000);
  expect((await read("a.csv", `品名;price\n${rows.replaceAll(",", ";")}`)).text).toBe(
    `品名,price\n${rows}`.trim(),
  );
  await expect(read("a.csv", Buffer.concat([Buffer.from(rows), GBK]))).rejects.toMatchObject({
    code: "bad-input",
    message: expect.stringContaining("a.csv:50001"),
  });
});

it("a PDF gives what was entered in its form, and typed onto it", async () => {
  const pdf = `%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]>>>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Annots[4 0 R 5 0 R]>>endobj
4 0 obj<</Subtype/Widget/FT/Tx/T(price)/V(4.30)/Rect[0 0 50 20]>>endobj
5 0 obj<</Subtype/FreeText/Contents(Less 5%)/Rect[0 30 50 50]>>endobj
trailer<</Root 1 0 R>>`;
  expect((await read("a.pdf", pdf)).text.split("\n").sort()).toEqual(["[Less 5%]", "[price: 4.30]"]);
});
