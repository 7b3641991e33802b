import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { newSchema, tempDir } from "./apps.js";

export const ROOT = join(import.meta.dirname, "../..");
/** The built command. `npm test` builds it first; before `npx vitest`, run `npm run build`. */
export const BIN = join(ROOT, "dist/cli/main.js");

export interface Launch {
  readonly env?: Record<string, string | undefined>;
  /** Standard input, which is then closed. Null leaves it open. */
  readonly input?: string | Buffer | null;
}

/** Starts a program, and gathers what it writes. It is killed if it outlives the test. */
export function launch(cwd: string, command: string, args: string[], { env, input = "" }: Launch = {}) {
  const child = spawn(command, args, { cwd, env: { ...process.env, CONVOKE_STORE: undefined, ...env } });
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      seen[name] += text;
    });
  }
  child.stdin.on("error", () => {});
  if (input !== null) child.stdin.end(input);
  onTestFinished(() => void child.kill("SIGKILL"));
  return {
    child,
    seen,
    shows: (text: string) =>
      vi.waitFor(() => expect(seen.stdout + seen.stderr).toContain(text), { timeout: 40_000 }),
    ended: once(child, "close").then(([code]) => ({ code, ...seen })),
  };
}

/** A folder with these files in it, and the command line run there in real processes. */
export function project(files: Record<string, string | Buffer> = {}, folder = ".") {
  const dir = join(realpathSync(tempDir()), folder);
  const write = (name: string, content: string | Buffer) => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  };
  mkdirSync(dir, { recursive: true });
  for (const [name, content] of Object.entries(files)) write(name, content);
  const CONVOKE_STORE = newSchema();
  const start = (args: string[], options?: Launch) =>
    launch(dir, process.execPath, [BIN, ...args], { ...options, env: { CONVOKE_STORE, ...options?.env } });
  return {
    dir,
    write,
    start,
    cli: (...args: string[]) => start(args).ended,
    /** With --json, and standard output parsed as `value`. */
    async json(...args: string[]) {
      const result = await start([...args, "--json"]).ended;
      expect(result.stdout, result.stderr).not.toBe("");
      return { ...result, value: JSON.parse(result.stdout) };
    },
    /** Runs a command that the command line printed, as a person would paste it. */
    paste: (command: string) => launch(dir, "sh", ["-c", command]).ended,
  };
}

/** The command on the printed line that has this label. */
export function printed(text: string, label: string): string {
  const command = new RegExp(`${label}:? +(.+)`).exec(text)?.[1];
  if (!command) throw new Error(`No command is labelled "${label}" in:\n${text}`);
  return command;
}

/** Nothing ran, and the message has no stack trace. */
export function expectRefusal(result: { code: number; stderr: string }, message: string | RegExp): void {
  expect(result.stderr).toMatch(message);
  expect(result.stderr).not.toMatch(/^\s+at /m);
  expect(result.code).toBe(2);
}
