import type { Example } from "../src/routing/classifier/classifier.js";
import { readJsonLines } from "./data.js";

export function intents(set: string, ...files: string[]): Example[] {
  return files
    .flatMap((file) => readJsonLines("intents", set, `${file}.jsonl`))
    .map(({ text, label }) => ({ text, label: label === "oos" ? null : label }));
}

/** A set's own split. CLINC150 keeps the out-of-scope requests of each part in a file beside it. */
export function splitOf(set: string): Record<"train" | "valid" | "test", Example[]> {
  const part = (name: string) => intents(set, name, ...(set === "clinc150" ? [`oos_${name}`] : []));
  return { train: part("train"), valid: part("valid"), test: part("test") };
}
