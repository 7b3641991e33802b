import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { httpTool, open } from "convoke";
import { z } from "zod";

// A local server stands in for your API, and says what it was sent.
const shop = createServer(({ method, url }, response) => response.end(`${method} ${url}`));
await once(shop.listen(0, "127.0.0.1"), "listening");

const findOrder = httpTool({
  name: "find_order",
  url: `http://127.0.0.1:${(shop.address() as AddressInfo).port}/orders/{orderId}`,
  input: z.object({ orderId: z.string(), lang: z.string() }),
});

const app = await open({ runs: [findOrder], store: ":memory:" });
console.log((await (await app.start(findOrder, { orderId: "A-17", lang: "en" })).outcome()).output);
await app.close();
shop.close();
