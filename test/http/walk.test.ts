import { once } from "node:events";
import { createRequire } from "node:module";
import { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { gate } from "../support/apps.js";
import { startProxy } from "../support/proxy.js";
import { startPeer } from "../support/server.js";
import { bodyOf, ENTRANCES, type Entrance } from "./entrances.js";

const MB = 1024 * 1024;
/** The clock of undici's own timeouts, which it lets tests move. */
const undiciClock = createRequire(import.meta.url)("undici/lib/util/timers.js");

async function passTenMinutes() {
  await nextTurn();
  // A timer starts counting at the first tick after it was set.
  for (const ms of [0, 600_000]) undiciClock.tick(ms);
  await nextTurn();
}

/** Starts the entrance's peer and calls it. `addressOf` says by what address, and `pause` holds up each reply. */
async function exchange(entrance: Entrance, addressOf = (origin: string) => origin, pause = async () => {}) {
  const heard = gate();
  const url = addressOf(
    await startPeer(async (request, response) => {
      const reply = entrance.answer(await bodyOf(request), { path: request.url, url });
      await pause();
      response
        .writeHead(reply === undefined ? 202 : 200, { "content-type": "application/json" })
        .flushHeaders();
      await pause();
      response.end(JSON.stringify(reply));
      heard.open();
    }),
  );
  return entrance.call(url, heard.passed);
}

describe.each(Object.entries(ENTRANCES))("a request to %s", (_, entrance) => {
  it.each(entrance.httpsOnly ? ["https"] : ["https", "http"])(
    "goes through the proxy for %s",
    async (scheme) => {
      const proxy = await startProxy({ password: "s3cret" });
      proxy.trust();
      expect(await exchange(entrance, (origin) => proxy.leadTo(origin, scheme))).toBe("hello");
      expect(proxy.seen).not.toEqual([]);
    },
  );

  it("goes straight to loopback", async () => {
    const proxy = await startProxy();
    expect([await exchange(entrance), proxy.seen]).toEqual(["hello", []]);
  });

  it("has no timeout of Node's", async () => {
    expect(await exchange(entrance, undefined, passTenMinutes)).toBe("hello");
  });

  it("stops reading a reply that never ends", async () => {
    const cutOff = gate<number>();
    const url = await startPeer(async (_, response) => {
      let sentMb = 0;
      const spaces = Buffer.alloc(MB, " ");
      const endless = new Readable({ read: () => endless.push(++sentMb && spaces) });
      endless.pipe(response.writeHead(200, { "content-type": "application/json" }));
      await once(response, "close");
      cutOff.open(sentMb);
      endless.destroy();
    });
    await entrance.call(url, cutOff.passed).catch(() => {});
    // The system's socket buffers hold some more than was read.
    expect(await cutOff.passed).toBeLessThan((entrance.limitMb ?? 10) + 64);
  });
});
