import { open, tool } from "convoke";
import { describe, expect, test } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { storeSuite } from "../store/suite.js";
import { openApp, tempStore } from "../support/apps.js";
import { freePort, queryPostgres } from "../support/databases.js";

const echo = tool({ name: "echo", effect: "read", run: (input) => input });

async function bytes(store: string): Promise<number> {
  const size = "sum(pg_total_relation_size(oid))::float8 as bytes";
  const tables = "pg_class where relkind = 'r' and relnamespace = current_schema()::regnamespace";
  return (await queryPostgres(store, `select ${size} from ${tables}`))[0].bytes;
}

describe("PostgreSQL", () => {
  storeSuite({ newLocation: tempStore, query: queryPostgres, bytes });
});

describe("a store on PostgreSQL", () => {
  const changed = (change: object) => String(Object.assign(new URL(tempStore()), change));

  test.each([
    ["a wrong password", async () => changed({ password: "wr0ng-one" }), "Check the user and the password"],
    ["a missing database", async () => changed({ pathname: "/absent" }), "Create the database first"],
    [
      "a server that is down",
      async () => changed({ port: await freePort() }),
      "Check that PostgreSQL is running",
    ],
  ])("with %s says what to do, and hides the password", async (_, location, advice) => {
    const store = await location();
    const error = await open({ store }).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "store", message: expect.stringContaining(advice) });
    expect(error.message).toContain("convoke:***@127.0.0.1");
    expect(error.message).not.toContain(new URL(store).password);
  });

  test.each([
    ["postgres://ana:pa/ss@127.0.0.1/runs", "percent-encode"],
    ["postgres://127.0.0.1/runs?schema=a;b", "lower-case letters"],
    ["mysql://127.0.0.1/runs", "begins with postgres://"],
  ])("is not looked for at %s", async (store, advice) => {
    await expect(open({ store })).rejects.toMatchObject({
      code: "bad-config",
      message: expect.stringContaining(advice),
    });
  });

  test("is not made in a schema that holds other tables", async () => {
    const store = tempStore();
    await queryPostgres(
      store,
      `create schema ${new URL(store).searchParams.get("schema")} create table orders (id text)`,
    );
    await expect(open({ store })).rejects.toMatchObject({
      code: "store",
      message: expect.stringContaining('"orders"'),
    });
  });

  test("sorts keys by their bytes, whatever the database's locale", async () => {
    const store = tempStore();
    await openApp({ store, drive: "none" });
    const columns = "information_schema.columns where table_schema = current_schema() and data_type = 'text'";
    expect(await queryPostgres(store, `select distinct collation_name as name from ${columns}`)).toEqual([
      { name: "C" },
    ]);
  });

  test("commits the writes beside one that it cannot store", async () => {
    const store = tempStore();
    const app = await openApp({ store, runs: [echo] });
    await queryPostgres(store, "alter table runs add check (id <> 'b')");
    const starts = await Promise.allSettled(["a", "b", "c"].map((id) => app.start(echo, id, { id })));
    expect(starts.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  });

  test("takes the same ids, totals and prunes from three apps at once, with no deadlock", async () => {
    const store = tempStore();
    const apps = await Promise.all([0, 1, 2].map(() => openApp({ store, runs: [echo] })));
    const starts = Array.from({ length: 200 }, (_, index) => ({ id: `r${index}`, tenant: `t${index % 4}` }));
    const finish = (app, order) =>
      Promise.all(order.map(async (start) => (await app.start(echo, 1, start)).outcome()));
    const outcomes = await Promise.all([
      finish(apps[0], starts),
      finish(apps[1], starts.toReversed()),
      finish(
        apps[2],
        starts.map(({ id, tenant }) => ({ id: `other-${id}`, tenant })),
      ),
      servicesOf(apps[0])
        .store.prune(0)
        .then(() => []),
    ]);
    expect(new Set(outcomes.flat().map(({ status }) => status))).toEqual(new Set(["done"]));
    expect((await apps[0].overview({ tenant: "t1" })).total.done).toBe(100);
  });
});
