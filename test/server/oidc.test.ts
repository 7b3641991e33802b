import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { expect, it } from "vitest";
import { client, startPeer } from "../support/server.js";
import { codeOf, startDesk } from "./desk.js";

const [pair, otherPair] = [await generateKeyPair("ES256"), await generateKeyPair("ES256")];
const now = () => Math.floor(Date.now() / 1000);

async function withIssuer(oidc = {}) {
  const state = { up: true, requests: 0 };
  const keys = [{ ...(await exportJWK(pair.publicKey)), kid: "k1" }];
  const issuer = await startPeer((request, response) => {
    state.requests++;
    const found = {
      "/.well-known/openid-configuration": { issuer, jwks_uri: `${issuer}/keys` },
      "/keys": { keys },
    };
    response.writeHead(state.up ? 200 : 500).end(state.up ? JSON.stringify(found[request.url]) : "Down.");
  });
  const desk = await startDesk({ server: { oidc: { issuer, audience: "convoke", ...oidc } } });
  const claims = {
    iss: issuer,
    aud: "convoke",
    exp: now() + 600,
    sub: "ann",
    tenant: "acme",
    roles: ["requester"],
  };
  const holding = async (more = {}, key = pair.privateKey, header = { alg: "ES256", kid: "k1" }) =>
    client(desk.url, await new SignJWT({ ...claims, ...more }).setProtectedHeader(header).sign(key));
  return { ...desk, state, claims, holding };
}

it("takes a token's identity, fetches the issuer's keys once, and still takes its own keys", async () => {
  const { holding, state, as } = await withIssuer();
  const ann = await holding({
    roles: ["requester", "monitor"],
    scope: "orders:read *",
    groups: ["leads", "*"],
  });
  const me = {
    tenant: "acme",
    user: "ann",
    roles: ["requester"],
    scopes: ["orders:read"],
    groups: ["leads"],
  };
  expect((await ann.get("/v1/me")).body).toEqual(me);
  expect(await ann.run("scoped")).toMatchObject({ status: "done", requester: "ann" });
  expect(state.requests).toBe(2);
  expect((await (await as("bo", "viewer")).get("/v1/runs")).body.runs).toHaveLength(1);
  expect((await (await holding({ roles: undefined })).get("/v1/runs")).status).toBe(403);
});

it("refuses a token that is stale, another's, forged or incomplete", async () => {
  const { holding, url, claims } = await withIssuer();
  const callers = [
    await holding({ exp: now() - 60 }),
    await holding({ exp: undefined }),
    await holding({ nbf: now() + 60 }),
    await holding({ aud: "another" }),
    await holding({ iss: "another" }),
    await holding({ tenant: undefined }),
    await holding({ sub: 7 }),
    await holding({}, otherPair.privateKey),
    await holding({}, otherPair.privateKey, { alg: "ES256", kid: "k2" }),
    await holding({}, Buffer.alloc(32), { alg: "HS256", kid: "k1" }),
    client(url, new UnsecuredJWT(claims).encode()),
    client(url, "nonsense"),
  ];
  const results = await Promise.all(callers.map(async (caller) => codeOf(await caller.get("/v1/me"))));
  expect(results).toEqual(callers.map(() => "401 unauthenticated"));
});

it("reads the claims that the config names, and lets no token leave a fixed tenant", async () => {
  const claims = { user: "email", roles: "realm_access.roles", groups: "https://example.com/groups" };
  const { holding } = await withIssuer({ tenant: "fixed", claims });
  const token = { email: "a@example.com", realm_access: { roles: ["viewer"] }, [claims.groups]: ["leads"] };
  const { body } = await (await holding(token)).get("/v1/me");
  expect(body).toMatchObject({
    tenant: "fixed",
    user: "a@example.com",
    roles: ["viewer"],
    groups: ["leads"],
  });
});

it("says 503 while the issuer is down, and recovers", async () => {
  const { holding, state } = await withIssuer();
  const ann = await holding();
  state.up = false;
  expect(codeOf(await ann.get("/v1/me"))).toBe("503 unavailable");
  state.up = true;
  expect((await ann.get("/v1/me")).status).toBe(200);
});
