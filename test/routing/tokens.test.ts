import { expect, test } from "vitest";
import { tokenize } from "../../src/routing/tokens.js";

test.each([
  ["Where’s my ORDER?", ["wheres", "my", "order"]],
  ["track_parcel trackParcel iPhone", ["track", "parcel", "track", "parcel", "iphone"]],
  ["订单Ａ１７，退款！", ["订", "单", "a17", "退", "款"]],
  ["ｶｰﾄﾞ", ["カ", "ー", "ド"]],
  ["cafe\u0301 re\u00adfund", ["café", "refund"]],
  ["환불 возврат वापसी", ["환불", "возврат", "वापसी"]],
  ["$5 ❤️", ["$", "5", "❤"]],
  [" \0\ud800 ... ", []],
])("%j is read as %j", (text, tokens) => {
  expect(tokenize(text)).toEqual(tokens);
});
