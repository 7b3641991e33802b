import { expect, test } from "vitest";
import { searchIndex } from "../../src/routing/search.js";

const desk = searchIndex([
  { id: "refunds", text: "Pays the refund for a returned order" },
  { id: "logistics", text: "track_parcel: finds the parcel and its shipping status" },
  { id: "orders", text: "Looks up the order" },
  { id: "发票", text: "为客户开具发票" },
  { id: "车票", text: "查询车票和发车时间" },
]);
const ids = (query, limit = 5) => desk.search(query, limit).map(({ id }) => id);

test("a rare word outweighs a common one", () => {
  expect(ids("the parcel")[0]).toBe("logistics");
});

test("another form of a word still matches, less well", () => {
  const [exact] = desk.search("refund", 1);
  const [inflected] = desk.search("refunding", 1);
  expect(inflected.id).toBe("refunds");
  expect(inflected.score).toBeLessThan(exact.score);
});

test("a Chinese word beats the same characters apart", () => {
  expect(ids("发票")).toEqual(["发票", "车票"]);
});

test("the same words score 1, and words that nobody has lower the score", () => {
  expect(desk.search("LOOKS up the ｏｒｄｅｒ", 1)).toEqual([{ id: "orders", score: expect.closeTo(1) }]);
  expect(desk.search("order a taxi to central station", 1)[0].score).toBeLessThan(0.3);
});

test("nothing in common, an empty query and an empty index find nothing", () => {
  expect([ids("zebra"), ids(""), ids("order", 0), searchIndex([]).search("order", 3)]).toEqual([
    [],
    [],
    [],
    [],
  ]);
});

test("equals keep their order, up to the limit, even on a word that all have", () => {
  const index = searchIndex([3, 1, 2].map((id) => ({ id, text: "same" })));
  expect(index.search("same", 2).map(({ id }) => id)).toEqual([3, 1]);
});

test("the end of a very long query is not read", () => {
  expect(ids(`parcel ${"x ".repeat(1_000_000)} refund`)).toEqual(["logistics"]);
});
