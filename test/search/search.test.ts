import { expect, it } from "vitest";
import { piecesOf } from "../../src/search/pieces.js";
import { searchSuite } from "./suite.js";

searchSuite();

it("cuts text between sentences, and never within a character", () => {
  expect([...piecesOf("退款三天到账。换货需要七天。运费自理。", 16)]).toEqual([
    "退款三天到账。换货需要七天。",
    "运费自理。",
  ]);
  expect([...piecesOf("It costs 3.50 now. Pay by card or cash.", 24)]).toEqual([
    "It costs 3.50 now.",
    "Pay by card or cash.",
  ]);
  expect([...piecesOf("𠮷".repeat(5), 5)]).toEqual(["𠮷𠮷", "𠮷𠮷", "𠮷"]);
});
