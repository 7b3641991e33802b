import { expect, test } from "vitest";
import { evaluateRouting } from "../../src/routing/evaluate.js";
import { requests } from "./requests.js";

test("a label that training never saw is left out of accuracy and coverage, and is wrong if settled", async () => {
  const asked = [
    { text: "please pay my invoice", label: "billing" },
    { text: "please track my parcel", label: "shipping" },
    { text: "please track my parcel", label: "billing" },
    { text: "password zebra quokka xylophone", label: "account" },
    { text: "please reset my password", label: "unseen" },
    { text: "zebra", label: null },
  ];
  expect(await evaluateRouting({ train: requests, test: asked })).toMatchObject({
    accuracy: 3 / 4,
    coverage: 3 / 4,
    precision: 2 / 4,
    topFive: 1,
    inScope: 4,
    outOfScope: 2,
    outOfScopeSettled: 1,
  });
});

test("sets with no label in common are refused", async () => {
  const asked = [{ text: "pay", label: "Billing" }];
  await expect(evaluateRouting({ train: requests, test: asked })).rejects.toThrow("spell their labels alike");
});
