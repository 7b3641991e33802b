import { agent, open } from "convoke";
import { scriptedModel } from "convoke/testing";

// Scripts stand in for two providers, of which the first is down.
const down = scriptedModel([{ error: { status: 503 } }]);
const up = scriptedModel(["The backup answered."]);

const helper = agent({ name: "helper", model: "smart" });
const app = await open({
  models: {
    smart: { model: down, fallbacks: ["backup"] }, // in production, model: "openai/gpt-5"
    backup: up, // in production, "deepseek/deepseek-v4-flash"
  },
  runs: [helper],
  store: ":memory:",
});
console.log((await (await app.start(helper, "Hello")).outcome()).output);
await app.close();
