import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { agent, httpTool, outboundFetch, tool } from "convoke";
import { describe, expect, it, vi } from "vitest";
import { createFetch, NotSent } from "../../src/http/outbound.js";
import { proxyFor } from "../../src/http/proxy.js";
import { retryAfterOf } from "../../src/http/retry-after.js";
import { runOnce } from "../support/apps.js";
import { launch, project, ROOT } from "../support/cli.js";
import { freePort } from "../support/databases.js";
import { startProxy } from "../support/proxy.js";
import { startReceiver } from "../support/receiver.js";
import { startPeer } from "../support/server.js";

describe("the choice of a proxy", () => {
  const both = { HTTP_PROXY: "http://plain.test:1", HTTPS_PROXY: "http://secure.test:2" };

  it.each([
    ["https://shop.test", both, "http://secure.test:2"],
    ["http://shop.test", both, "http://plain.test:1"],
    ["https://shop.test", { HTTP_PROXY: "http://plain.test:1" }, undefined],
    ["https://shop.test", { ...both, https_proxy: "lower.test:3" }, "http://lower.test:3"],
    ["https://shop.test", { ...both, https_proxy: "" }, "http://secure.test:2"],
  ])("for %s under %j is %s", (url, env, proxy) => {
    expect(proxyFor(new URL(url), env)?.url).toBe(proxy);
  });

  it.each([
    [
      "",
      ["localhost", "app.localhost.", "127.0.0.1:8", "127.9.9.9", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0"],
      ["localhost.test"],
    ],
    ["*", ["shop.test"], []],
    [
      "Shop.test, .corp.test *.lab.test",
      ["shop.test", "eu.shop.test", "corp.test", "a.lab.test"],
      ["myshop.test"],
    ],
    ["shop.test:443,lab.test:8443", ["shop.test", "lab.test:8443"], ["shop.test:8443", "lab.test"]],
    ["192.0.2.0/25,2001:db8::/32", ["192.0.2.9", "[2001:db8::1]"], ["192.0.2.200", "shop.test"]],
    ["192.0.2.1,[2001:db8::1]:443", ["192.0.2.1", "[2001:db8::1]"], ["192.0.2.11", "[2001:db8::1]:1"]],
    ["192.0.2.0/,192.0.2.0/99,.,,", [], ["192.0.2.1", "shop.test"]],
  ])("with NO_PROXY=%s leaves out %j", (NO_PROXY, direct, proxied) => {
    const isDirect = (host) => !proxyFor(new URL(`https://${host}`), { ...both, NO_PROXY });
    expect([...direct, ...proxied].filter(isDirect)).toEqual(direct);
  });

  it("names a variable that is no URL, and not its password", () => {
    expect(() =>
      proxyFor(new URL("https://shop.test"), { HTTPS_PROXY: "ftp://ann:s3cret@proxy.test" }),
    ).toThrow(/^HTTPS_PROXY must be a URL such as http:\/\/proxy\.example:3128\.$/);
  });
});

describe("a write that never left", () => {
  const withoutLogin = (proxy) => {
    for (const name of ["HTTP_PROXY", "HTTPS_PROXY"]) vi.stubEnv(name, proxy.url.replace(/\/\/.*@/, "//"));
  };

  it.each([
    [
      "the proxy is down",
      "https",
      async () => vi.stubEnv("HTTPS_PROXY", `http://127.0.0.1:${await freePort()}`),
      /ECONNREFUSED.*HTTPS_PROXY/,
    ],
    ["the proxy wants a login for a tunnel", "https", withoutLogin, /407/],
    ["the proxy wants a login for plain HTTP", "http", withoutLogin, /407/],
    ["the certificate is not trusted", "https", () => {}, /self.signed/],
  ])("asks nobody when %s", async (_, scheme, spoil, reason) => {
    const { origin, received } = await startReceiver();
    const proxy = await startProxy({ password: "s3cret" });
    await spoil(proxy);
    const pay = httpTool({
      name: "pay",
      method: "POST",
      url: `${proxy.leadTo(origin, scheme)}/`,
      retries: 0,
    });
    const { outcome } = await runOnce(pay, {});
    expect(outcome.error).toMatchObject({ code: "unavailable", message: expect.stringMatching(reason) });
    expect([received, outcome.error.message.includes("s3cret")]).toEqual([[], false]);
  });

  it("is told from one whose connection was lost", async () => {
    const url = await startPeer((request) => request.socket.destroy());
    await expect(outboundFetch(url)).rejects.not.toBeInstanceOf(NotSent);
    await expect(outboundFetch(`http://127.0.0.1:${await freePort()}`)).rejects.toBeInstanceOf(NotSent);
  });
});

it("sends spans through a proxy under the collector's own certificate", async () => {
  const { origin, received } = await startReceiver();
  const proxy = await startProxy();
  vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", proxy.leadTo(origin));
  vi.stubEnv("OTEL_EXPORTER_OTLP_CERTIFICATE", proxy.certificateFile);
  await (await runOnce(tool({ name: "ping", effect: "read", run: () => 1 }))).app.close();
  expect(received).toMatchObject([{ url: "/v1/traces" }]);
});

it("keeps repeated Set-Cookie headers apart", async () => {
  const cookies = ["a=1; Expires=Wed, 21 Oct 2037 07:28:00 GMT", "b=2"];
  const url = await startPeer((_, response) => response.setHeader("set-cookie", cookies).end("hi"));
  expect((await outboundFetch(url)).headers.getSetCookie()).toEqual(cookies);
});

it.each(["ann:s3cret@", "s3cret@", "ann:s3cret@["])("repeats nothing of %s in a URL", async (login) => {
  const { origin, received } = await startReceiver();
  const error = await outboundFetch(origin.replace("//", `//${login}`)).catch((thrown) => thrown);
  expect([error instanceof NotSent, received]).toEqual([true, []]);
  expect(inspect(error, { depth: null })).not.toContain("s3cret");
});

describe("a redirect", () => {
  it("is followed within a site", async () => {
    const url = await startPeer((request, response) =>
      request.url === "/old" ? response.writeHead(307, { location: "/new" }).end() : request.pipe(response),
    );
    expect(await (await outboundFetch(`${url}/old`, { method: "POST", body: "hi" })).text()).toBe("hi");
  });

  it("does not take a model's key to another", async () => {
    const { origin, received } = await startReceiver();
    const baseURL = await startPeer((_, response) => response.writeHead(307, { location: origin }).end());
    const models = { m: { model: "anthropic/claude-sonnet-4-5", baseURL, apiKey: "a-key-of-ours" } };
    const { outcome } = await runOnce(agent({ name: "a", model: "m", retries: 0 }), "Hi.", { models });
    expect([received, outcome.error.message]).toEqual([[], expect.stringContaining("another site")]);
  });
});

describe("the limit on a reply", () => {
  const MB = 1024 * 1024;
  const read = async (headers, body) => {
    const url = await startPeer((_, response) => response.writeHead(200, headers).end(body));
    return (await (await createFetch({ maxBytes: MB })(url)).text()).length;
  };
  const events = { "content-type": "text/event-stream" };
  const event = `data: ${"x".repeat(1016)}\n\n`;

  it("counts what it unpacks to", async () => {
    const zipped = (size) => read({ "content-encoding": "gzip" }, gzipSync(Buffer.alloc(size)));
    expect(await zipped(MB)).toBe(MB);
    await expect(zipped(MB + 1)).rejects.toThrow("over the limit of 1 MB");
  });

  it("is for each line of a stream of events, which has a larger one in all", async () => {
    expect(await read(events, event.repeat(3 * 1024))).toBe(3 * MB);
    await expect(read(events, "x".repeat(2 * MB))).rejects.toThrow("over the limit of 1 MB");
    await expect(read(events, event.repeat(21 * 1024))).rejects.toThrow("over the limit of 20 MB");
  });
});

describe("Retry-After", () => {
  const date = "Sun, 06 Nov 1994 08:49:37 GMT";

  it.each([
    ["120", 120_000],
    [" 1.5 ", 1500],
    ["0", 0],
    ["9".repeat(400), 3_600_000],
    ["Sun, 06 Nov 1994 08:50:07 GMT", 30_000],
    ["Sunday, 06-Nov-94 08:50:07 GMT", 30_000],
    ["Sun Nov  6 08:50:07 1994", 30_000],
    ["1994-11-06T08:50:07Z", 30_000],
    ["Sat, 05 Nov 1994 08:49:37 GMT", 0],
    ["Fri, 31 Dec 9999 23:59:59 GMT", 3_600_000],
    ...["", "-5", "soon", "try 3", "NaN", "Infinity", "1e9", "0x10", "Sun, 99 Xyz 1994 08:50:07 GMT"].map(
      (text) => [text, undefined],
    ),
  ])("reads %j as %s ms", (after, ms) => {
    expect(retryAfterOf(new Headers({ "retry-after": after, date }))).toBe(ms);
  });
});

it("lint refuses the global fetch in the source", async () => {
  const config = { extends: [join(ROOT, "biome.json")], vcs: { enabled: false } };
  const { dir } = project({
    "biome.json": JSON.stringify(config),
    "outside-json.grit": readFileSync(join(ROOT, "outside-json.grit"), "utf8"),
    "src/stray.ts": 'export const got = fetch("http://shop.test");\n',
  });
  const { code, stderr } = await launch(dir, join(ROOT, "node_modules/.bin/biome"), ["lint", "src"]).ended;
  expect([code, stderr]).toEqual([1, expect.stringContaining("Use outboundFetch")]);
});
