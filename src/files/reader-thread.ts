/** The thread of reader-process.ts that reads. Only it holds the libraries for workbooks, documents and PDFs. */
import { parentPort } from "node:worker_threads";
import { ConvokeError, type ErrorCode } from "../core/errors.js";
import { type Content, contentOf, type PackedReaders } from "./formats.js";
import type { FileInput } from "./read.js";

export type Result = { readonly content: Content } | { readonly code: ErrorCode; readonly message: string };

const READERS: PackedReaders = {
  ".xlsx": async ({ name, data }) => (await import("./xlsx.js")).readXlsx(name, data),
  ".docx": async ({ name, data, outlined }) => ({
    text: await (await import("./docx.js")).readDocx(name, data, outlined),
  }),
  ".pdf": async ({ data, outlined }) => ({ text: await (await import("./pdf.js")).readPdf(data, outlined) }),
};

parentPort?.on("message", async (file: FileInput) => parentPort?.postMessage(await tryRead(file)));

async function tryRead(file: FileInput): Promise<Result> {
  try {
    return { content: await contentOf(file, READERS) };
  } catch (error) {
    if (error instanceof ConvokeError) return { code: error.code, message: error.message };
    throw error;
  }
}
