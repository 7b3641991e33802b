import { tool } from "convoke";
import { expect, it } from "vitest";
import { call, REFUND, reply, WITHDRAW } from "../conversation/desk.js";
import { gate } from "../support/apps.js";
import { codeOf, idsOf, startDesk } from "./desk.js";
import { CONFIRMED, startShop } from "./shop.js";

const ID = "oc/客户.1";
const PATH = `/v1/threads/${encodeURIComponent(ID)}`;
const send = (who, input, more = {}, headers = {}) =>
  who.post(`${PATH}/messages?wait=30`, { name: "shop", input, ...more }, headers);
const read = async (who, query = "") => (await who.get(`${PATH}/messages${query}`)).body;
const texts = ({ messages }) => messages.map(({ text }) => text);

it("begins a thread under the sender's id, takes files and repeats, and pages both ways", async () => {
  const { as, models } = await startDesk();
  const ann = await as("ann", "requester");
  const files = [{ name: "note.txt", base64: btoa("Order A-17") }];
  const once = () => send(ann, "One", { name: "writer", files }, { "idempotency-key": "1" });
  expect((await once()).body.id).toBe((await once()).body.id);
  expect(models.writer.calls[0].prompt).toContain("Order A-17");
  expect((await send(ann, "Two", { name: undefined })).body).toMatchObject({ name: "writer", thread: ID });
  const page = async (query) => {
    const { messages, next, previous } = await read(ann, query);
    return [messages.map(({ seq }) => seq), next, previous];
  };
  expect(await page("?limit=3")).toEqual([[1, 2, 3], "3", null]);
  expect(await page("?limit=3&after=3")).toEqual([[4], null, null]);
  expect(await page("?limit=3&latest=true")).toEqual([[2, 3, 4], null, "2"]);
  expect(await page("?limit=3&before=2")).toEqual([[1], null, null]);
  const older = (await ann.post("/v1/threads")).body.id;
  await send(ann, "Three", { name: "writer" });
  const first = (await ann.get("/v1/threads?limit=1")).body;
  const second = (await ann.get(`/v1/threads?after=${encodeURIComponent(first.next)}`)).body;
  expect(idsOf([...first.threads, ...second.threads])).toEqual([ID, older]);
});

it("gives a new id to one of those who race for it, and tells the others only that it is taken", async () => {
  const { as } = await startDesk();
  const people = await Promise.all(["a", "b", "c", "d"].map((user) => as(user, "requester")));
  const sent = await Promise.all(people.map((one) => send(one, "Hi", { name: "echo" })));
  expect(sent.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
  const loser = people[sent.findIndex(({ status }) => status === 409)];
  expect(codeOf(await loser.get(`${PATH}/messages`))).toBe("404 not-found");
  const nameless = (path) => loser.post(`${path}/messages`, { input: "Hi" });
  expect((await nameless(PATH)).body).toEqual((await nameless("/v1/threads/unused")).body);
  expect(codeOf(await loser.post("/v1/runs", { name: "echo", thread: `k-${"0".repeat(32)}` }))).toBe(
    "400 bad-input",
  );
});

it("keeps everyone else's messages out of a thread whose id a requester chose, until an admin shares it", async () => {
  const { as, app } = await startDesk();
  const [eve, admin] = [await as("eve", "requester"), await as("root", "admin")];
  await send(eve, "Mine", { name: "echo" });
  const bobs = app.thread(ID, { tenant: "acme", requester: { id: "bob" } });
  await expect(bobs.send("echo", "Private")).rejects.toMatchObject({ code: "forbidden" });
  expect(codeOf(await send(admin, "Private", { name: "echo" }))).toBe("403 forbidden");
  expect(codeOf(await eve.send("PATCH", PATH, { members: ["bob"] }))).toBe("403 forbidden");
  expect((await admin.send("PATCH", PATH, { title: "New" })).body).toMatchObject({ claimed: true });
  expect((await admin.send("PATCH", PATH, { members: ["bob"] })).body.claimed).toBeUndefined();
  await (await bobs.send("echo", "Shared")).outcome();
  expect(texts(await read(eve))).toEqual(["Mine", "Mine", "Shared", "Shared"]);
});

it("lets nobody claim an id while the library's first message to it is being admitted", async () => {
  const [entered, held] = [gate(), gate()];
  const input = async () => {
    entered.open();
    await held.passed;
  };
  const slow = tool({ name: "slow", effect: "read", guards: { input }, run: () => "ok" });
  const { as, app } = await startDesk({ runs: [slow] });
  const sending = app.thread(ID, { tenant: "acme", requester: { id: "bob" } }).send(slow, "Private");
  await entered.passed;
  const tried = await send(await as("eve", "requester"), "Mine", { name: "echo" });
  held.open();
  await (await sending).outcome();
  expect(codeOf(tried)).toBe("409 conflict");
  expect(texts(await read(await as("bob", "requester")))).toEqual(["Private", "ok"]);
});

it("shows the approver what was said since, and why the work was withdrawn", async () => {
  const { ann, max, inbox, refunded } = await startShop([
    REFUND,
    reply("Not yet."),
    WITHDRAW,
    reply("Dropped."),
  ]);
  const { id } = (await send(ann, "Refund A1.")).body;
  await send(ann, "Any news?");
  const [ask] = await inbox();
  expect(texts({ messages: ask.saidSince })).toEqual(["Any news?", "Not yet."]);
  expect((await inbox(ann))[0]).not.toHaveProperty("saidSince");
  const later = (await send(ann, "Never mind.")).body;
  const late = await max.post(`/v1/asks/${ask.id}/approve`);
  expect([late.status, late.body.error.message]).toEqual([409, expect.stringContaining("changed her mind")]);
  expect((await ann.get(`/v1/runs/${id}`)).body.stopped).toEqual({ why: "withdrawn", by: later.id });
  expect((await max.get(`/v1/runs/${id}`)).body.stopped.reason).toContain("changed her mind");
  expect(refunded).toEqual([]);
});

it("puts a confirmation to its requester alone, in words and in their language", async () => {
  const { as, inbox, refunded } = await startShop([REFUND, "Done."], CONFIRMED);
  const ann = await as("ann", "requester approver");
  const { id, asks } = (await send(ann, "Refund A1.")).body;
  for (const ask of [asks[0], (await inbox(ann))[0]]) {
    expect(ask).toMatchObject({ kind: "confirm", message: expect.stringContaining("Refund order A1.") });
    expect(ask).not.toHaveProperty("input");
  }
  const chinese = await ann.send("GET", `${PATH}/messages`, undefined, { "accept-language": "zh" });
  expect(texts(chinese.body)[1]).toContain("请确认");
  const admin = await as("root", "admin", { groups: ["*"] });
  expect(codeOf(await admin.post(`/v1/asks/${asks[0].id}/approve`))).toBe("403 forbidden");
  expect((await send(ann, "yes")).body).toMatchObject({ id, status: "done" });
  expect(refunded).toEqual(["A1"]);
});

it("takes no yes for a confirmation that its sender has not seen, and a no without a reason", async () => {
  const { ann, refunded } = await startShop(
    [REFUND, reply("Shall I?"), reply("Not refunded.", "refused")],
    CONFIRMED,
  );
  const { id, asks } = (await send(ann, "Refund A1.")).body;
  expect((await send(ann, "ok", { seen: 1 })).body.id).not.toBe(id);
  expect((await ann.post(`/v1/asks/${asks[0].id}/reject?wait=30`)).body.asks).toEqual([]);
  expect(texts(await read(ann))).toContain("No.");
  expect(refunded).toEqual([]);
});

it("gives a thread to the staff whom an agent asks for, and to no other", async () => {
  const steps = [
    call("hand_over", { reason: "She is rude." }),
    reply("A colleague will write."),
    reply("Hello."),
  ];
  const { as, ann, max, inbox, model } = await startShop(steps);
  const sam = await as("sam", "approver", { groups: ["support"] });
  const herself = await as("ann", "requester approver", { groups: ["*"] });
  await send(ann, "A person, please.");
  const [entry] = await inbox(sam);
  expect((await sam.get(`/v1/asks/${entry.id}`)).body).toMatchObject({ kind: "takeover", thread: ID });
  expect(codeOf(await sam.post(`/v1/asks/${entry.id}/approve`))).toBe("400 bad-usage");
  expect((await ann.get(PATH)).body).toMatchObject({ staff: { wanted: true }, isStaff: false });
  expect(JSON.stringify([await inbox(ann), await inbox(herself), await read(ann)])).not.toContain("rude");
  expect(codeOf(await ann.get(`/v1/asks/${entry.id}`))).toBe("404 not-found");
  expect(codeOf(await herself.post(`${PATH}/hand-back`))).toBe("403 forbidden");
  expect((await sam.post(`${PATH}/take-over`)).body).toMatchObject({ staff: { by: "sam" }, isStaff: true });
  expect(codeOf(await max.get(`${PATH}/messages`))).toBe("404 not-found");
  expect(codeOf(await sam.get(`/v1/runs?thread=${encodeURIComponent(ID)}`))).toBe("404 not-found");
  expect((await send(ann, "Hello?")).body).toMatchObject({ stopped: { why: "staff", by: "sam" } });
  const post = () => sam.post(`${PATH}/post`, { text: "Sam here." }, { "idempotency-key": "p1" });
  expect([(await post()).status, (await post()).status]).toEqual([200, 200]);
  expect((await read(ann)).messages.filter(({ from }) => from === "staff")).toHaveLength(1);
  expect((await read(ann)).messages.at(-1)).toMatchObject({ from: "staff", by: "sam", text: "Sam here." });
  expect((await sam.post(`${PATH}/hand-back`)).body.staff).toBeUndefined();
  expect([model.calls.length, codeOf(await sam.get(`/v1/asks/${entry.id}`))]).toEqual([2, "404 not-found"]);
  expect((await send(ann, "Thanks.")).body.output).toBe("Hello.");
});
