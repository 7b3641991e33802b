import { check, tool } from "convoke";
import { expect, it, vi } from "vitest";
import { openApp, tempStore } from "../support/apps.js";

it("starts one run for each tick, with two processes and across a restart", async () => {
  const ticks = [];
  const note = tool({
    name: "note",
    effect: "once",
    run: (_, { run }) => ticks.push(Date.parse(run.split("@")[1]) / 1000),
  });
  const config = {
    store: tempStore(),
    schedules: { often: { run: note, cron: "* * * * * *", timezone: "Asia/Shanghai" } },
  };
  const first = [await openApp(config), await openApp(config)];
  await vi.waitFor(() => expect(ticks.length).toBeGreaterThan(1), 30_000);
  await Promise.all(first.map((app) => app.close()));
  await new Promise((resolve) => setTimeout(resolve, 2100));
  const count = ticks.length;
  await openApp(config);
  await vi.waitFor(() => {
    const sorted = ticks.toSorted();
    expect([sorted.length > count + 2, sorted]).toEqual([true, sorted.map((_, index) => sorted[0] + index)]);
  }, 30_000);
});

it.each([
  [{ cron: "61 * * * *" }, /schedule "s" cannot run/],
  [{ timezone: "Mars/Olympus" }, /schedule "s" cannot run/],
  [{ run: "nite" }, /Did you mean "note"/],
])("refuses %j", async (wrong, message) => {
  const runs = [tool({ name: "note", effect: "read", run: () => 1 })];
  await expect(
    check({ runs, schedules: { s: { run: "note", cron: "0 9 * * *", timezone: "UTC", ...wrong } } }),
  ).rejects.toThrow(message);
});
