/** Reads files in a child process, where none can stall the runs in this one or use up its memory. */
import { type ChildProcess, spawn } from "node:child_process";
import { loadFileReader } from "#lazy";
import { ConvokeError } from "../core/errors.js";
import type { Content } from "./formats.js";
import type { FileInput } from "./read.js";
import type { Report } from "./reader-process.js";

/** Files come in batches, and starting a process costs more than reading a small one. */
const IDLE_MS = 2000;

let idle: { readonly child: ChildProcess; readonly timer: NodeJS.Timeout } | undefined;
let turn: Promise<unknown> = Promise.resolve();

/** One at a time, so that the limit on memory holds however many are sent at once. */
export function readApart(file: FileInput): Promise<Content> {
  const reading = turn.then(() => read(file));
  turn = reading.catch(() => {});
  return reading;
}

async function read(file: FileInput): Promise<Content> {
  const child = takeChild();
  let reusable = false;
  try {
    const report = await reportOf(child, file);
    reusable = report.reusable;
    if ("content" in report) return report.content;
    throw new ConvokeError(report.code, report.message);
  } finally {
    if (reusable) keep(child);
    else child.kill("SIGKILL");
  }
}

function takeChild(): ChildProcess {
  const kept = idle?.child;
  clearTimeout(idle?.timer);
  idle = undefined;
  if (!kept?.connected) return startChild();
  kept.ref();
  kept.channel?.ref();
  return kept;
}

function startChild(): ChildProcess {
  const { watcher, thread } = loadFileReader();
  const child = spawn(process.execPath, ["--eval", watcher], {
    // It needs none of this process's keys or preloaded modules.
    env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    serialization: "advanced",
  });
  child.send(thread);
  return child;
}

function keep(child: ChildProcess): void {
  child.unref();
  child.channel?.unref();
  const timer = setTimeout(() => {
    idle = undefined;
    child.kill("SIGKILL");
  }, IDLE_MS).unref();
  idle = { child, timer };
}

function reportOf(child: ChildProcess, file: FileInput): Promise<Report> {
  return new Promise((resolve, reject) => {
    const died = (code: number | null, signal: string | null): void =>
      reject(new Error(`The process that was reading ${file.name} ended (${signal ?? code}).`));
    child.on("error", reject).once("exit", died);
    child.once("message", (report: Report) => {
      child.off("error", reject).off("exit", died);
      resolve(report);
    });
    child.send(file);
  });
}
