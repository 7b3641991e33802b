/** Runs the pieces of work that share a key in the order in which they were given, each after the last has settled. */
export function oneAtATime(): <Result>(key: string, work: () => Promise<Result>) => Promise<Result> {
  const last = new Map<string, Promise<unknown>>();
  return (key, work) => {
    const done = (last.get(key) ?? Promise.resolve()).then(work);
    const free = (): unknown => last.get(key) === settled && last.delete(key);
    const settled = done.then(free, free);
    last.set(key, settled);
    return done;
  };
}
