import { expect, it, onTestFinished } from "vitest";
import { putEntries } from "../../src/store/search/entries.js";
import { openStore } from "../../src/store/store.js";
import { tempStore } from "../support/apps.js";

const said = { tenant: "acme", name: "said" };
const entry = (text, more = {}) => ({ key: text, text, data: { text }, ...more });
const filler = (count, text = "Hello there, 你好") =>
  Array.from({ length: count }, (_, at) => entry(`${text} ${at}`));

async function storeWith(entries) {
  const store = await openStore(tempStore());
  onTestFinished(() => store.close());
  await store.search.put(said, entries);
  const keys = async (query, options = {}, within = said) =>
    (await store.search.find(within, query, { limit: 10, ...options })).map(({ key }) => key);
  return { store, search: store.search, keys };
}

/** The same cases on each database. */
export function searchSuite() {
  it("finds Chinese and English however they are written", async () => {
    const texts = [
      "I am allergic to peanuts",
      "我对花生过敏",
      "我养了一只猫",
      "Order #W42 was cancelled",
      "The café's menu",
    ];
    const { keys } = await storeWith([...texts.map((text) => entry(text)), ...filler(200)]);
    const queries = ["Is there a PEANUT?", "他对什么过敏？", "猫", "cancelling ｗ４２", "cafe"];
    expect(await Promise.all(queries.map((query) => keys(query)))).toEqual(texts.map((text) => [text]));
    expect([await keys("zebra"), await keys(" ?! "), await keys("the")]).toEqual([[], [], [texts[4]]]);
  });

  it("takes a query, a key and data as text", async () => {
    const odd = "refund\0 \ud83d ' \" \\";
    const { search, keys } = await storeWith([entry(odd, { part: odd }), ...filler(200)]);
    for (const query of [
      'refund" OR "hello*',
      "refund' | !'x':*",
      "NEAR(refund x) NOT ^terms:x",
      odd,
      "refund ".repeat(1e5),
    ])
      expect((await keys(query))[0]).toBe(odd);
    expect(await search.find(said, "refund", { limit: 1, part: odd })).toMatchObject([
      { data: { text: odd } },
    ]);
  });

  it("keeps collections and tenants from reaching or affecting each other", async () => {
    const { search, keys } = await storeWith([entry("red shoes"), entry("blue shoes"), ...filler(200)]);
    const before = await search.find(said, "red shoes", { limit: 10 });
    const others = [
      { tenant: "other", name: "said" },
      { tenant: "acme", name: "other" },
    ];
    for (const other of others) await search.put(other, filler(700, "red"));
    expect(await search.find(said, "red shoes", { limit: 10 })).toEqual(before);
    await search.removeTenant("other");
    expect(await keys("red", {}, others[0])).toEqual([]);
    expect((await keys("red shoes", {}, [said, others[1]])).slice(0, 2)).toEqual(["red shoes", "blue shoes"]);
  });

  it("replaces and removes by key, by part and altogether", async () => {
    const inParts = ["a", "a", "ab"].map((part, at) => entry(`lamp ${at}`, { part, position: at }));
    const { search, keys } = await storeWith([entry("old desk", { key: "k" }), ...inParts]);
    await search.put(said, [
      entry("first try", { key: "k" }),
      entry("new chair", { key: "k" }),
      ...filler(200),
    ]);
    expect([await keys("desk try"), await keys("chair")]).toEqual([[], ["k"]]);
    expect(await keys("lamp", { part: "a" })).toEqual(["lamp 1", "lamp 0"]);
    await search.remove(said, { keys: ["k"] });
    await search.remove(said, { part: "a" });
    expect(await keys("chair lamp")).toEqual(["lamp 2"]);
    await search.remove(said, "all");
    await search.put(said, [entry("other")]);
    expect(await keys("lamp hello desk chair")).toEqual([]);
  });

  it("lends score to neighbours in the same part", async () => {
    const turns = ["Good day", "Which size do you wear?", "Forty-two", "Thanks"];
    const { keys } = await storeWith([
      ...turns.map((text, position) => entry(text, { part: "t1", position })),
      entry("Elsewhere", { part: "t2", position: 2 }),
    ]);
    expect(await keys("size")).toEqual([turns[1]]);
    expect(await keys("size", { lend: 0.3 })).toEqual([turns[1], turns[2], turns[0]]);
  });

  it("finds what has several common words together, and a common word in one part", async () => {
    const wanted = [entry("red shoes"), entry("red hat", { part: "t" })];
    const { keys } = await storeWith([...filler(1000, "red"), ...filler(1000, "shoes"), ...wanted]);
    expect((await keys("red shoes"))[0]).toBe("red shoes");
    expect(await keys("shoes")).toHaveLength(10);
    expect(await keys("shoes red", { part: "t" })).toEqual(["red hat"]);
  });

  it("takes a text with more terms than an index can hold", async () => {
    const text = Array.from({ length: 100_000 }, (_, at) => `w${at}`).join(" ");
    const { keys } = await storeWith([{ key: "long", text: `${"x".repeat(5000)} ${text}`, data: null }]);
    expect([await keys("w19000"), await keys("x".repeat(900))]).toEqual([["long"], ["long"]]);
  });

  it("is undone with the caller's transaction", async () => {
    const { store, keys } = await storeWith(filler(200));
    const put = (text, after) =>
      store.db.transaction().execute((tx) => putEntries(tx, said, [entry(text)]).then(after));
    await expect(put("lost", () => Promise.reject(new Error("No.")))).rejects.toThrow("No.");
    await put("kept", () => {});
    expect(await keys("lost kept")).toEqual(["kept"]);
  });

  const version = (word, count) => ({
    version: word,
    collection: "c",
    passages: Array.from({ length: count }, (_, at) => ({ text: `${word} ${at} `.repeat(30), data: word })),
  });
  const held = async ({ search }) =>
    (await search.page({ tenant: "", name: "c" }, 1000)).map(({ data }) => data);

  it("lets two processes index a file at once, in one version or in two", async () => {
    const location = tempStore();
    const [a, b] = [await openStore(location), await openStore(location)];
    onTestFinished(() => Promise.all([a.close(), b.close()]).then(() => {}));
    const both = (...versions) =>
      Promise.all([a, b].map((store, at) => store.knowledgeFiles.replace("s", "f", versions[at])));
    await both(version("one", 250), version("one", 250));
    expect(await held(a)).toEqual(Array(250).fill("one"));
    await both(version("two", 150), version("three", 120));
    const { version: winner } = (await a.knowledgeFiles.list("s")).get("f");
    expect(await held(a)).toEqual(Array({ two: 150, three: 120 }[winner]).fill(winner));
    await both(undefined, undefined);
    expect([await held(a), (await a.knowledgeFiles.list("s")).size]).toEqual([[], 0]);
  });

  it("goes on with a file whose indexing was cut off", async () => {
    const { store } = await storeWith([]);
    const whole = version("one", 250);
    const cut = { ...whole, passages: whole.passages.with(200, { text: undefined, data: "" }) };
    await expect(store.knowledgeFiles.replace("s", "f", cut)).rejects.toThrow();
    expect((await store.knowledgeFiles.list("s")).get("f")).toEqual({});
    await store.knowledgeFiles.replace("s", "f", whole);
    expect(await held(store)).toEqual(Array(250).fill("one"));
  });
}
