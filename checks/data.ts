import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";

/** A path inside the folder of public data that CONVOKE_DATA names. */
export function dataPath(...parts: string[]): string {
  const folder = process.env.CONVOKE_DATA;
  if (!folder) {
    throw new Error("These checks read public data. Run: CONVOKE_DATA=/path/to/data npm run check:data");
  }
  const path = resolve(folder, ...parts);
  if (!existsSync(path)) throw new Error(`${path} does not exist. Check CONVOKE_DATA.`);
  return path;
}

export function readData(...parts: string[]): string {
  return readFileSync(dataPath(...parts), "utf8");
}

export function readJsonLines(...parts: string[]) {
  const lines = readData(...parts).split("\n");
  return lines.filter((line) => line.trim() !== "").map((line) => JSON.parse(line));
}
