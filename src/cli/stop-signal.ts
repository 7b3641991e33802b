/** Further signals change nothing: stopping takes a bounded time, and npx delivers each Ctrl-C twice. */
export function untilStopped(): Promise<unknown> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, resolve);
  });
}
