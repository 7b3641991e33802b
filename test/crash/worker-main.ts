import { open } from "convoke";

// The program of a real worker process. See `spawnWorker`.
const { project, store, settings } = JSON.parse(process.argv[2]);
const { configOf } = await import(project);
const config = configOf(settings);
let opening: ReturnType<typeof open> | undefined;

process.on("disconnect", () => process.exit());
process.on("message", async ({ id, method, args }) => {
  try {
    opening ??= open({ ...config, store });
    const app = await opening;
    if (method === "finish") await (await app.run(...args)).outcome();
    else if (method !== "open") await app[method](...args);
    process.send({ id });
  } catch ({ code, message }) {
    process.send({ id, error: { code, message } });
  }
});
process.send({ id: 0 });
