import { readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { Ajv2020 } from "ajv/dist/2020.js";
import { refuse, tool, unavailable } from "convoke";
import { expect, it } from "vitest";
import { z } from "zod";
import { SCHEMAS } from "../../protocol/schemas.js";
import { isSigned, signedHeaders } from "../../src/remote/signature.js";
import { taskOf } from "../../src/worker/index.js";
import { gate, untilAborted } from "../support/apps.js";
import { startPeer } from "../support/server.js";
import { serve, until } from "./support.js";

const read = (file) => JSON.parse(readFileSync(new URL(`../../protocol/${file}`, import.meta.url), "utf8"));
const vectors = read("vectors.json");
const ajv = new Ajv2020({ strict: false, validateFormats: false });
const [isMessage, isReply, isResult] = ["message", "reply", "result"].map((name) =>
  ajv.compile(read(`${name}.schema.json`)),
);

it.each([...SCHEMAS])("publishes %s as the hub checks it (npm run protocol)", (file, schema) => {
  expect(read(file)).toEqual(schema);
});

it.each(vectors.signatures)("signature: $name", ({ headers, body, now, valid }) => {
  expect(isSigned(vectors.secret, new Headers(headers), body, now * 1000)).toBe(valid);
});

it.each(vectors.exchanges)("the TypeScript worker $name", async ({ steps }) => {
  const [released, stopped] = [gate(), gate()];
  let calls = 0;
  const adder = tool({
    name: "adder",
    input: z.object({ a: z.number(), b: z.number(), act: z.string().optional() }),
    effect: "once",
    async run({ a, b, act }, context) {
      calls++;
      if (act === "refuse") refuse("too-big", "Too big.");
      if (act === "unavailable") unavailable("Not now.");
      if (act === "crash") throw new Error("Broken.");
      if (act === "hold")
        await Promise.race([released.passed, untilAborted(context.signal).catch(stopped.open)]);
      const sum = act === "delegate" ? await taskOf(context).delegate("doubler", a + b) : a + b;
      return { sum, key: context.key, calls };
    },
  });
  const script = steps.flatMap((step) => step.hub ?? []);
  const heard = [];
  const hub = await startPeer(async (request, response) => {
    const { status, answer } = script[heard.length];
    heard.push({
      path: request.url.split("?")[0],
      token: request.headers.authorization,
      body: await json(request),
    });
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(answer));
  });
  const bid = () => ({ confidence: 0.9, cost: 2 });
  const { url } = await serve(adder, { secret: vectors.secret, answerWithin: 300, bid });

  for (const { send, secret = vectors.secret, status = 200, reply = {}, ...step } of steps) {
    if (send) {
      const body = JSON.stringify({ ...vectors.task, ...send }).replaceAll("HUB", hub);
      expect(isMessage(JSON.parse(body))).toBe(status !== 400);
      const response = await fetch(url, {
        method: "POST",
        body,
        headers: signedHeaders(secret, "m", body, Date.now()),
      });
      const got = await response.json();
      expect([response.status, got]).toMatchObject([status, reply]);
      expect(isReply(got)).toBe(status === 200);
    }
    if (step.release) released.open();
    if (step.stopped) await stopped.passed;
    if (!step.hub) continue;
    await until(() => heard.length === step.hub.length);
    expect(heard).toMatchObject(step.hub.map(({ path, body }) => ({ path, body, token: "Bearer token-1" })));
    expect(isResult(heard.at(-1).body)).toBe(true);
  }
});
