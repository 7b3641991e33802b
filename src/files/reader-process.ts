/** The child of apart.ts. A thread reads, so that the main one is free to watch its memory and its time. */
import { Worker } from "node:worker_threads";
import { MAX_READING } from "./limits.js";
import type { FileInput } from "./read.js";
import type { Result } from "./reader-thread.js";

export type Report = Result & { readonly reusable: boolean };

const WATCH_MS = 20;

process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
// The first message is the thread's script, and each later one a file.
process.once("message", (script: string) => watch(new Worker(script, { eval: true })));

function watch(reader: Worker): void {
  process.on("message", (file: FileInput) => {
    const began = performance.now();
    const report = (result: Result, reusable: boolean): void => {
      clearInterval(watching);
      reader.removeAllListeners("message").removeAllListeners("error");
      process.send?.({ ...result, reusable } satisfies Report);
    };
    const refuse = (limit: string): void => {
      const message = `Reading ${file.name} takes more than the limit of ${limit}. Split it, or save only its data.`;
      report({ code: "too-large", message }, false);
    };
    const outOfMemory = (): void => refuse(`${MAX_READING.bytes / 2 ** 20} MB of memory`);
    const watching = setInterval(() => {
      if (process.memoryUsage.rss() > MAX_READING.bytes) outOfMemory();
      else if (performance.now() - began > MAX_READING.ms) refuse(`${MAX_READING.ms / 1000} s`);
    }, WATCH_MS);
    // Memory that one file took would count against the next.
    reader.on("message", (result: Result) =>
      report(result, process.memoryUsage.rss() < MAX_READING.bytes / 4),
    );
    reader.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code === "ERR_WORKER_OUT_OF_MEMORY") outOfMemory();
      else report({ content: { unread: `It is damaged: ${error.message.slice(0, 200)}` } }, false);
    });
    reader.postMessage(file);
  });
}
