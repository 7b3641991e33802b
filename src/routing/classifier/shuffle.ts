/** In place, and the same way every time for one seed, which is a whole number above 0. */
export function shuffle<Item extends object>(items: Item[], seed: number): Item[] {
  let state = seed;
  for (let last = items.length - 1; last > 0; last--) {
    // Park and Miller's generator.
    state = (state * 48_271) % 2_147_483_647;
    const other = state % (last + 1);
    const [a, b] = [items[last], items[other]];
    if (a && b) [items[last], items[other]] = [b, a];
  }
  return items;
}
