import { expect, it, onTestFinished } from "vitest";
import { copyStore } from "../../src/store/copy.js";
import { openStore } from "../../src/store/store.js";
import { searchSuite } from "../search/suite.js";
import { tempFile, tempStore } from "../support/apps.js";

searchSuite();

it("a copy of a store gives the same results, and takes new entries", async () => {
  const [from, to] = [tempFile(), tempStore()];
  const said = { tenant: "acme", name: "said" };
  const entries = Array.from({ length: 450 }, (_, at) => ({
    key: `${at}`,
    text: `订单 ${at % 7} order ${at}`,
    data: at,
    part: `t${at % 2}`,
  }));
  const results = ({ search }) => search.find(said, "订单 5 440", { limit: 20, part: "t0" });
  const laptop = await openStore(from);
  await laptop.search.put(said, entries);
  const before = await results(laptop);
  await laptop.close();

  expect(await copyStore(from, to)).toMatchObject({ search_entries: 450 });
  const server = await openStore(to);
  onTestFinished(() => server.close());
  expect([before[0].key, await results(server)]).toEqual(["440", before]);
  await server.search.put(said, [{ key: "new", text: "退款", data: null }]);
  expect(await server.search.find(said, "退款", { limit: 5 })).toMatchObject([{ key: "new" }]);
});
