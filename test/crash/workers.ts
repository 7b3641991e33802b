import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

const MAIN = fileURLToPath(new URL("worker-main.ts", import.meta.url));

export interface WorkerOptions {
  readonly store: string;
  /** A module whose `configOf(settings)` gives the config. */
  readonly project?: URL;
  readonly settings?: object;
  /** A program and its arguments, to which Node's command line is appended. */
  readonly under?: readonly string[];
}

/** A real process, which opens the store at its first call and then drives runs until it is killed. */
export function spawnWorker(options: WorkerOptions) {
  const { store, project = new URL("project.ts", import.meta.url), settings = {}, under = [] } = options;
  const node = [process.execPath, "--import", "tsx", MAIN, JSON.stringify({ project, store, settings })];
  const [program, ...args] = [...under, ...node];
  const child = spawn(program, args, { stdio: ["ignore", "inherit", "inherit", "ipc"] });
  const exited = once(child, "exit");
  const waiting = new Map<number, (error?: object) => void>();
  child.on("message", ({ id, error }) => waiting.get(id)?.(error));

  const replyTo = (id: number) =>
    new Promise<void>((resolve, reject) => {
      waiting.set(id, (error) => (error ? reject(Object.assign(new Error(), error)) : resolve()));
      exited.then(() => reject(Object.assign(new Error("The worker has exited."), { code: "exited" })));
    });
  const loaded = replyTo(0);
  loaded.catch(() => {});

  return {
    loaded,
    exited,
    /** Calls a method of its app. "open" only opens the store, and "finish" waits for a run's outcome. */
    async call(method: string, ...args: unknown[]) {
      await loaded;
      const id = waiting.size;
      child.send({ id, method, args }, () => {});
      return replyTo(id);
    },
    signal: (name: NodeJS.Signals) => child.kill(name),
    async kill() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}
