import { expect, it } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { client } from "../support/server.js";
import { codeOf, startDesk } from "./desk.js";

it("makes a key that works until it is revoked, on every server, and is never stored or logged", async () => {
  const { as, app, store, logs, url } = await startDesk();
  const admin = await as("admin", "admin", { scopes: ["a"] });
  const grants = { user: "李", roles: ["approver"], scopes: ["a"], groups: ["leads"] };
  const { key, id } = (await admin.post("/v1/keys", grants)).body;
  const elsewhere = client((await startDesk({ store })).url, key);
  expect((await elsewhere.get("/v1/me")).body).toEqual({ tenant: "acme", ...grants });
  await client(url, key).get(`/v1/runs?key=${key}`);
  await client(url).get(`/${key}`);
  await admin.send("DELETE", `/v1/keys/${key}`);
  const rows = await servicesOf(app).store.db.selectFrom("api_keys").selectAll().execute();
  const everything = JSON.stringify([rows, logs, (await admin.get("/v1/keys")).body]);
  expect(everything).toContain(id);
  for (const secret of [key, admin.key]) expect(everything).not.toContain(secret.slice(-20));
  expect((await admin.send("DELETE", `/v1/keys/${id}`)).body.revokedAt).toBeDefined();
  expect(codeOf(await elsewhere.get("/v1/me"))).toBe("401 unauthenticated");
});

it("takes a key from the Authorization header only, and only whole", async () => {
  const { as, url } = await startDesk();
  const { key } = await as("admin", "admin");
  expect((await client(url).get(`/v1/me?key=${key}`)).headers.get("www-authenticate")).toBe("Bearer");
  for (const wrong of [key.slice(0, -1), key.slice(0, 16), "a.b.c"]) {
    expect((await client(url, wrong).get("/v1/me")).status).toBe(401);
  }
  expect(
    (await client(url).send("GET", "/v1/me", undefined, { authorization: `bearer ${key}` })).status,
  ).toBe(200);
});

it("lets an admin give no scope that they lack, and neither make nor revoke a monitor", async () => {
  const { as } = await startDesk();
  const admin = await as("admin", "admin", { scopes: ["a"] });
  for (const scopes of [["b"], ["*"]]) {
    expect((await admin.post("/v1/keys", { user: "u", roles: ["requester"], scopes })).status).toBe(403);
  }
  expect((await admin.post("/v1/keys", { user: "u", roles: ["monitor"] })).status).toBe(400);
  expect((await admin.send("DELETE", `/v1/keys/${(await as("m", "monitor")).id}`)).status).toBe(404);
});
