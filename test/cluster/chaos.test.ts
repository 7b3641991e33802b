import { expect, test } from "vitest";
import { chaos } from "../../checks/chaos.js";
import { installed } from "../support/databases.js";

for (const queue of ["postgres", "redis"] as const) {
  const name = `with the queue on ${queue}, no fault loses a run, repeats an effect or lets a stale owner write`;
  test.runIf(installed[queue])(name, { timeout: 600_000 }, async () => {
    const counts = await chaos({ tickets: 160, queue, faults: ["kill", "pause", "restart", "empty"] });
    expect(counts).toMatchObject({ runs: 160, effects: 320 });
    expect(counts["unknown, and made"]).toBeGreaterThan(0);
  });
}
