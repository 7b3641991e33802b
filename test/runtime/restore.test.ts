import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { flow, refuse, restore, tool, wait } from "convoke";
import { describe, expect, it, vi } from "vitest";
import { openApp, tempDir } from "../support/apps.js";
import { project } from "../support/cli.js";
import { storedBy } from "../support/results.js";

/** A run that waits for its parcel is backed up. Then the parcel comes, and the run pays. */
async function paidAfterBackup(more = {}, first = wait({ name: "back", signal: "parcel" })) {
  const dir = tempDir();
  const [live, from, store] = ["live.db", "backup.db", "restored.db"].map((name) => join(dir, name));
  const paid = vi.fn(() => "R-1");
  const pay = tool({
    name: "pay",
    effect: "once",
    approval: false,
    dedupe: () => "order-1",
    run: paid,
    ...more,
  });
  const refund = flow({ name: "refund" })
    .step("a", first)
    .step("b", pay, { needs: ["a"] })
    .returns("b");
  const app = await openApp({ runs: [refund, pay], store: live });
  const run = await app.start(refund, null, { id: "r" });
  const { status } = await run.outcome();
  const source = new Database(live);
  await source.backup(from);
  source.close();
  const goOn = (one) => (status === "failed" ? one.retry() : one.signal("parcel"));
  await goOn(run);
  await run.outcome();
  expect(paid).toHaveBeenCalledTimes(1);
  const again = async (at = store) => {
    const restored = await openApp({ runs: [refund, pay], store: at });
    const same = await restored.run("r");
    await goOn(same);
    return { app: restored, run: same, asks: (await same.outcome()).asks };
  };
  return { live, from, store, paid, again };
}

describe("a restored backup", () => {
  it.each(["once", "idempotent"])(
    "asks before a write that is %s, and keeps the answer under its key",
    async (effect) => {
      const { from, store, paid, again } = await paidAfterBackup({ effect });
      expect(await restore({ from, store })).toEqual({ held: [{ tenant: "default", id: "r" }] });
      const { app, run, asks } = await again();
      expect(asks).toMatchObject([{ kind: "outcome-unknown", message: expect.stringContaining("restored") }]);
      await app.answer(asks[0].id, { by: "ann", value: "R-1" });
      expect((await run.outcome()).output).toBe("R-1");
      expect((await (await app.start("pay")).outcome()).output).toBe("R-1");
      expect(paid).toHaveBeenCalledTimes(1);
    },
  );

  it("stores nothing that the guard removes from an answer, though no attempt is on record", async () => {
    const guards = { output: (receipt) => receipt.split(" ")[0] };
    const { from, store, again } = await paidAfterBackup({ guards });
    await restore({ from, store });
    const { app, run, asks } = await again();
    await app.answer(asks[0].id, { by: "ann", value: "R-1 private-note" });
    expect((await run.outcome()).output).toBe("R-1");
    expect(await storedBy(app)).not.toContain("private-note");
  });

  it("holds a failed run too, and makes a write that a person says was not made", async () => {
    let calls = 0;
    const shaky = tool({
      name: "shaky",
      effect: "read",
      run: () => void (calls++ || refuse("down", "Down.")),
    });
    const { from, paid, again } = await paidAfterBackup({}, shaky);
    await restore({ store: from });
    const { app, run, asks } = await again(from);
    await app.approve(asks[0].id, { by: "ann" });
    expect((await run.outcome()).status).toBe("done");
    expect(paid).toHaveBeenCalledTimes(2);
  });

  it("never replaces a store, and leaves nothing where the backup is no store", async () => {
    const { live, from, store } = await paidAfterBackup();
    await expect(restore({ from, store: live })).rejects.toMatchObject({ code: "conflict" });
    await expect(restore({ store })).rejects.toMatchObject({ code: "not-found" });
    writeFileSync(from, "Not a database, though long enough to have a header. ".repeat(9));
    await expect(restore({ from, store })).rejects.toMatchObject({ code: "store" });
    expect(existsSync(store)).toBe(false);
  });

  it("is made by the command line", async () => {
    const { from, store, again } = await paidAfterBackup();
    const { code, stdout } = await project().cli("restore", "--from", from, "--store", store);
    expect([code, stdout.trim()]).toEqual([0, "Restored. Runs whose writes now wait for a person: 1"]);
    expect((await again()).asks).toHaveLength(1);
  });
});
