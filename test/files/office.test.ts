import { readFileSync } from "node:fs";
import { unzipSync, zipSync } from "fflate";
import { expect, it } from "vitest";
import { readAttachment } from "../../src/files/read.js";

/** A sample with some of its parts replaced. */
function read(name, changes) {
  const parts = unzipSync(readFileSync(`examples/supplier-quotes/quotes/${name}`));
  for (const [path, markup] of Object.entries(changes)) parts[path] = Buffer.from(markup);
  return readAttachment({ name, data: zipSync(parts) });
}

const SHEET = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
const workbook = (rows) =>
  read("fir.xlsx", {
    "xl/worksheets/sheet1.xml": `<worksheet ${SHEET}><sheetData>${rows}</sheetData></worksheet>`,
    "xl/styles.xml": `<styleSheet ${SHEET}><cellXfs><xf numFmtId="0"/><xf numFmtId="20"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
  });

it("a workbook's errors, formulas with no result, times and dates are shown", async () => {
  const cells = [
    '<c r="A1" t="e"><f>1/0</f><v>#DIV/0!</v></c>',
    '<c r="B1"><f>C2*2</f><v></v></c>',
    '<c r="C1" t="str"><f>IF(1,"","x")</f><v></v></c>',
    '<c r="D1"><f>1+2</f><v>3</v></c>',
    '<c r="E1" s="1"><v>0.395833333333333</v></c>',
    '<c r="F1" s="2"><v>46095</v></c>',
  ];
  expect((await workbook(`<row r="1">${cells.join("")}</row>`)).text).toBe(
    "#DIV/0!,=C2*2,,3,09:30:00,2026-03-14",
  );
});

it("a small workbook of billions of cells is refused, and the next file is read", async () => {
  const corner = '<row r="1"><c r="A1"><v>1</v></c></row>';
  const far = '<row r="1048576"><c r="XFD1048576"><v>2</v></c></row>';
  const [vast, small] = await Promise.allSettled([workbook(corner + far), workbook(corner)]);
  expect(vast.reason).toMatchObject({
    code: "too-large",
    message: expect.stringContaining("768 MB of memory"),
  });
  expect(small.value.text).toBe("1");
});

const WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"';
const line = (text, more = "") => `<w:p><w:r><w:t>${text}</w:t>${more}</w:r></w:p>`;
const document = (body, more = {}) =>
  read("gum.docx", {
    "word/document.xml": `<w:document ${WORD}><w:body>${body}</w:body></w:document>`,
    ...more,
  });

it("a document keeps its letterhead, footnotes and footer", async () => {
  const head = `<w:hdr ${WORD}>${line("示例五金")}</w:hdr>`;
  const { text } = await document(line("USD 4.00", '<w:footnoteReference w:id="2"/>'), {
    "word/header1.xml": head,
    "word/header2.xml": head,
    "word/footer1.xml": `<w:ftr ${WORD}>${line("Valid for 30 days")}</w:ftr>`,
    "word/footer2.xml": `<w:ftr ${WORD}/>`,
    "word/footnotes.xml": `<w:footnotes ${WORD}><w:footnote w:id="2">${line("Before tax")}</w:footnote></w:footnotes>`,
  });
  expect(text).toBe("示例五金\nUSD 4.00 [Before tax]\nValid for 30 days");
});

it("cells beside merged ones keep their columns", async () => {
  const cell = (text, merge = "") => `<w:tc><w:tcPr>${merge}</w:tcPr>${line(text)}</w:tc>`;
  const rows = [
    [cell("Item"), cell("Size"), cell("Price")],
    [cell("Bolt", '<w:vMerge w:val="restart"/>'), cell("M8"), cell("4")],
    [cell("", "<w:vMerge/>"), cell("M10"), cell("5")],
    [cell("Total", '<w:gridSpan w:val="2"/>'), cell("9")],
  ];
  const { text } = await document(
    `<w:tbl>${rows.map((row) => `<w:tr>${row.join("")}</w:tr>`).join("")}</w:tbl>`,
  );
  expect(text).toBe("Item,Size,Price\nBolt,M8,4\n,M10,5\nTotal,,9");
});
