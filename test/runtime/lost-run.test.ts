import { tool } from "convoke";
import { expect, it, vi } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { Driver } from "../../src/runtime/drive/driver.js";
import { Journal } from "../../src/runtime/journal.js";
import { openApp, tempStore } from "../support/apps.js";

it("a driver lets go of a run that it finds lost while claiming a key, with no sweep to tell it", async () => {
  const run = vi.fn();
  const pay = tool({ name: "pay", effect: "once", approval: true, dedupe: () => "order-1", run });
  const store = tempStore();
  const first = await openApp({ runs: [pay], store });
  const { asks } = await (await first.start(pay, null, { id: "r" })).outcome();
  await first.close();
  const app = await openApp({ runs: [pay], store, drive: "none" });
  await app.approve(asks[0].id, { by: "ann" });
  const services = servicesOf(app);
  const { journal, leases } = services.store;
  const header = await journal.find({ tenant: "default", id: "r" });
  // Each lease has run out as soon as it is taken, as after a long pause.
  const claim = (owner) => leases.claim(header.key, owner, Number.MAX_SAFE_INTEGER, 0);
  const { epoch } = await claim("paused");
  const driver = new Driver(services, await Journal.load(journal, header), {
    epoch,
    commit: (append) => journal.append(append),
    // The other worker takes over just as this one has claimed the key.
    stillOurs: () => claim("other").then(() => leases.holds(header.key, epoch)),
    opening: async () => [],
    leftover() {},
    abandoned() {},
  });
  expect(await driver.drive()).toBeUndefined();
  expect(run).not.toHaveBeenCalled();
});
