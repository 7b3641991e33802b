/** The files that bench/files.ts attaches. */
import { readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import { unzipSync, zipSync } from "fflate";

export interface Sample {
  readonly label: string;
  readonly name: string;
  readonly data: Uint8Array;
  /** What the answer or the refusal must hold. */
  readonly expected: string;
}

const MB = 1024 * 1024;

export function* samples(): Generator<Sample> {
  yield table("1 KB CSV", 1024);
  yield table("1 MB CSV", MB);
  yield table("10 MB CSV", 10 * MB);
  yield { ...table("Refused: a 51 MB CSV", 51 * MB), expected: "limit of 50 MB" };
  const spaces = Buffer.alloc(200 * MB, " ");
  yield office(
    "Refused: an xlsx that unpacks to 200 MB",
    "fir.xlsx",
    "xl/worksheets/sheet1.xml",
    spaces,
    "once unpacked",
  );
  yield office(
    "Refused: a docx that unpacks to 200 MB",
    "gum.docx",
    "word/document.xml",
    spaces,
    "once unpacked",
  );
  const corners =
    '<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row>';
  const sheet = Buffer.from(`<worksheet><sheetData>${corners}</sheetData></worksheet>`);
  yield office(
    "Refused: a 5 KB xlsx of 17 billion cells",
    "fir.xlsx",
    "xl/worksheets/sheet1.xml",
    sheet,
    "of memory",
  );
  yield {
    label: "Refused: a PDF that unpacks to 1 GB",
    name: "a.pdf",
    data: pdfOf(1024 * MB),
    expected: "of memory",
  };
}

function table(label: string, bytes: number): Sample {
  const lines = ["Price list", "id;品名;price;note"];
  for (let size = 0; size < bytes; ) {
    const line = `${lines.length};螺栓 M${lines.length % 30};${lines.length % 997},50;"zinc; plated"`;
    size += Buffer.byteLength(line) + 2;
    lines.push(line);
  }
  return {
    label,
    name: "a.csv",
    data: Buffer.from(lines.join("\r\n")),
    expected: `rows: ${lines.length - 1}`,
  };
}

function office(label: string, name: string, part: string, content: Uint8Array, expected: string): Sample {
  const parts = { ...unzipSync(readFileSync(`examples/supplier-quotes/quotes/${name}`)), [part]: content };
  return { label, name, data: zipSync(parts, { level: 1 }), expected };
}

function pdfOf(bytes: number): Buffer {
  const page = deflateSync(Buffer.alloc(bytes, " "), { level: 1 });
  const head = `%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Contents 4 0 R>>endobj
4 0 obj<</Filter/FlateDecode/Length ${page.length}>>stream\n`;
  return Buffer.concat([
    Buffer.from(head),
    page,
    Buffer.from("\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF"),
  ]);
}
