import { expect, test } from "vitest";
import { evaluateRouting, scoreClassifier } from "../../src/routing/evaluate.js";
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

test("the best coverage is that of the lowest threshold which still reaches the precision", async () => {
  const asked = [
    [0.9, "a"],
    [0.8, "a"],
    [0.7, null],
    [0.6, "a"],
    [0.5, "a"],
    [0.5, "b"],
    [0.5, "b"],
    [0.1, "b"],
  ];
  const classify = async (text) => ({ confidence: Number(text), ranking: [{ label: "a" }] });
  const examples = asked.map(([confidence, label]) => ({ text: String(confidence), label }));
  const best = async (precision) => (await scoreClassifier({ precision, classify }, examples)).bestCoverage;
  expect([await best(1), await best(0.75), await best(0.5)]).toEqual([2 / 7, 3 / 7, 1]);
});

test("sets with no label in common are refused", async () => {
  const asked = [{ text: "pay", label: "Billing" }];
  await expect(evaluateRouting({ train: requests, test: asked })).rejects.toThrow("spell their labels alike");
});
