import { readFileSync } from "node:fs";
import { unzipSync, zipSync } from "fflate";
import { expect, it } from "vitest";
import { readPassages } from "../../src/knowledge/folder.js";

async function read(file, content) {
  const { passages, trouble } = await readPassages({ encodings: {} }, file, Buffer.from(content));
  return [...passages.map(({ source, text }) => [source, text]), ...(trouble ? [trouble] : [])];
}

it("keeps Markdown's headings, in both spellings, and takes none from code", async () => {
  const text =
    "\ufeff---\nowner: ana\n---\nReturns\n===\n## **Refunds** ##\nIn 5 days.\n```sh\n# not one\n```\n### [Cards](x.md)\nAt once.\n## No exchanges\n# 配送\n三天。";
  expect(await read("a.md", text.replaceAll("\n", "\r\n"))).toEqual([
    ["a.md", "owner: ana"],
    ["a.md > Returns > Refunds", "In 5 days.\n```sh\n# not one\n```"],
    ["a.md > Returns > Refunds > Cards", "At once."],
    ["a.md > Returns > No exchanges", "No exchanges"],
    ["a.md > 配送", "三天。"],
  ]);
});

it("cuts a long section between sentences, loses nothing, and gives each passage its own source", async () => {
  const text = Array.from({ length: 300 }, (_, at) => `第${at}条规定如下。`).join("");
  const passages = await read("a.txt", text);
  expect(passages.map(([source]) => source)).toEqual(["a.txt", "a.txt #2", "a.txt #3"]);
  expect(passages.every(([, piece]) => piece.length <= 1000 && piece.endsWith("。"))).toBe(true);
  expect(passages.map(([, piece]) => piece).join("")).toBe(text);
});

it.each([
  ["a.csv", "Fees\nzone;fee\n", (at) => `"zone\n# ${at}";${at}\n`, /^zone,fee(\n"zone\n# (\d+)",\2)+$/],
  [
    "a.md",
    "|zone|fee|\n|--|--|\n",
    (at) => `|zone ${at}|${at}|\n`,
    /^\|zone\|fee\|\n\|--\|--\|(\n\|zone (\d+)\|\2\|)+$/,
  ],
])("begins each passage of a table in %s with its header", async (file, header, row, shape) => {
  const passages = await read(file, header + Array.from({ length: 100 }, (_, at) => row(at)).join(""));
  expect(passages.length).toBeGreaterThan(2);
  for (const [, text] of passages) expect(text).toMatch(shape);
  expect(passages.flatMap(([, text]) => text.match(/zone\W+\d+/g))).toHaveLength(100);
});

it("keeps a Word document's headings", async () => {
  const WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"';
  const line = (text, style = "") =>
    `<w:p>${style && `<w:pPr><w:pStyle w:val="${style}"/></w:pPr>`}<w:r><w:t>${text}</w:t></w:r></w:p>`;
  const style = (id) =>
    `<w:style w:type="paragraph" w:styleId="${id}"><w:name w:val="heading ${id}"/></w:style>`;
  const body =
    line("售后", "1") + line("退款", "2") + line("# of days: 3") + line("换货", "2") + line("七天。");
  const document = zipSync({
    ...unzipSync(readFileSync("examples/supplier-quotes/quotes/gum.docx")),
    "word/styles.xml": Buffer.from(`<w:styles ${WORD}>${style(1)}${style(2)}</w:styles>`),
    "word/document.xml": Buffer.from(`<w:document ${WORD}><w:body>${body}</w:body></w:document>`),
  });
  expect(await read("a.docx", document)).toEqual([
    ["a.docx > 售后 > 退款", "# of days: 3"],
    ["a.docx > 售后 > 换货", "七天。"],
  ]);
});

it("keeps a PDF's pages, and says which have no text", async () => {
  const pages = ["", "Refunds take five days.", "Shipping is free."].map((text, at) => {
    const font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>";
    const stream = `BT /F 9 Tf 9 9 Td (${text}) Tj ET`;
    return `${3 + at} 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Resources${font}/Contents ${6 + at} 0 R>>endobj
${6 + at} 0 obj<</Length ${stream.length}>>stream\n${stream}\nendstream endobj`;
  });
  const pdf = `%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R 4 0 R 5 0 R]/Count 3>>endobj\n${pages.join("\n")}\ntrailer<</Root 1 0 R>>\n%%EOF`;
  expect(await read("a.pdf", pdf)).toEqual([
    ["a.pdf, page 2", "Refunds take five days."],
    ["a.pdf, page 3", "Shipping is free."],
    "a.pdf has no text on page 1. It may be a scan.",
  ]);
});

it("reads JSON's escapes, and keeps long notes above a table", async () => {
  expect(await read("a.json", String.raw`["\u9000\u6b3e\nin 5 days", "C:\\new"]`)).toEqual([
    ["a.json", String.raw`["退款 in 5 days", "C:\\new"]`],
  ]);
  const notes = "Fees hold until May. ".repeat(9).trim();
  expect(await read("a.csv", `${notes}\nzone,fee\nnorth,5`)).toEqual([
    ["a.csv", notes],
    ["a.csv #2", "zone,fee\nnorth,5"],
  ]);
});
