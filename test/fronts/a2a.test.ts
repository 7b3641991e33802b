import { ListTasksRequest, ListTasksResponse, SendMessageRequest, StreamResponse, Task } from "@a2a-js/sdk";
import { ClientFactory, DefaultAgentCardResolver, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import * as errors from "@a2a-js/sdk/errors";
import { agent, flow, tool, wait } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it } from "vitest";
import { REFUND, reply, WITHDRAW } from "../conversation/desk.js";
import { startDesk } from "../server/desk.js";
import { CONFIRMED, startShop } from "../server/shop.js";
import { gate, untilAborted } from "../support/apps.js";

function factoryFor(key) {
  const fetchImpl = (url, init) =>
    fetch(url, { ...init, headers: { ...init?.headers, authorization: `Bearer ${key}` } });
  return new ClientFactory({
    transports: [new JsonRpcTransportFactory({ fetchImpl })],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  });
}

async function connect(base, key) {
  const client = await factoryFor(key).createFromUrl(base);
  const request = (part, more = {}, configuration = undefined) =>
    SendMessageRequest.fromJSON({
      message: { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [part], ...more },
      configuration,
    });
  return {
    client,
    request,
    list: async (filter = {}) =>
      ListTasksResponse.toJSON(await client.listTasks(ListTasksRequest.fromJSON(filter))),
    send: async (...args) => Task.toJSON(await client.sendMessage(request(...args))),
  };
}

async function setUp(name, config = {}, roles = "requester") {
  const desk = await startDesk(config);
  const ann = await desk.as("ann", roles);
  return { ...desk, ann, ...(await connect(`${desk.url}/a2a/${name}/`, ann.key)) };
}

async function rest(stream) {
  const events = [];
  for await (const event of stream) events.push(StreamResponse.toJSON(event));
  return events;
}

it("publishes a card for each runnable, and the first one's at the root, under the base path", async () => {
  const { url, as } = await startDesk({}, { basePath: "/agents" });
  const ann = await as("ann", "requester");
  const { client, send } = await connect(`${url}/agents/`, ann.key);
  expect(await client.getAgentCard()).toMatchObject({
    name: "echo",
    capabilities: { streaming: true },
    supportedInterfaces: [{ url: `${url}/agents/a2a/echo`, protocolVersion: "1.0" }],
  });
  expect((await send({ data: { a: 1 } })).artifacts[0].parts[0].data).toEqual({ a: 1 });
  expect((await ann.get("/a2a/pay/.well-known/agent-card.json")).body.skills[0].description).toContain(
    "cents",
  );
});

it("takes messages at its address with a last slash", async () => {
  const { client, request, url, ann } = await setUp("echo");
  const card = await client.getAgentCard();
  card.supportedInterfaces[0].url = `${url}/a2a/echo/`;
  const slashed = await factoryFor(ann.key).createFromAgentCard(card);
  const task = Task.toJSON(await slashed.sendMessage(request({ text: "Hi" })));
  expect(task.artifacts[0].parts[0].text).toBe("Hi");
});

it("runs a team once for a message that is sent twice, and keeps a context's history", async () => {
  const { send, app, models } = await setUp("desk");
  const task = await send({ text: "My order is A-17." }, { messageId: "m1" });
  expect(task.status.state).toBe("TASK_STATE_COMPLETED");
  expect(task.artifacts[0].parts[0].text).toContain("It has shipped.");
  expect(await send({ text: "My order is A-17." }, { messageId: "m1" })).toEqual(task);
  await send({ text: "Where is it?" }, { contextId: task.contextId });
  expect(JSON.stringify(models.lead.calls.at(-1))).toMatch(
    /"user","text":"My order is A-17.*"assistant".*Where is it/,
  );
  expect(await app.runs({ tenant: "acme", requester: "ann" })).toHaveLength(2);
});

it("streams the task, its text, the whole answer and last its status", async () => {
  const held = gate();
  const models = { slow: scriptedModel(() => held.passed) };
  const { client, request } = await setUp("slow", { runs: [agent({ name: "slow", model: "slow" })], models });
  const stream = client.sendMessageStream(request({ text: "When?" }));
  expect(StreamResponse.toJSON((await stream.next()).value).task.status.state).toBe("TASK_STATE_WORKING");
  held.open("On Monday.");
  expect((await rest(stream)).slice(-2)).toMatchObject([
    { artifactUpdate: { artifact: { parts: [{ text: "On Monday." }] }, lastChunk: true } },
    { statusUpdate: { status: { state: "TASK_STATE_COMPLETED" } } },
  ]);
});

it("asks a question as input-required, and takes a follow-up message as its answer", async () => {
  const { client, request, send } = await setUp("curious");
  const { taskId, status } = (await rest(client.sendMessageStream(request({ text: "Help." })))).at(
    -1,
  ).statusUpdate;
  expect(status).toMatchObject({
    state: "TASK_STATE_INPUT_REQUIRED",
    message: { parts: [{ text: "Which order?" }] },
  });
  await expect(send({ text: "A" }, { taskId, contextId: "other" })).rejects.toThrow(
    errors.RequestMalformedError,
  );
  expect((await send({ text: "A-17" }, { taskId })).artifacts[0].parts[0].text).toMatch(/You said .*A-17/);
  await expect(send({ text: "B-2" }, { taskId })).rejects.toThrow(errors.UnsupportedOperationError);
});

it("stops a write for approval, which no message can give, and lets a subscriber see it through", async () => {
  const { client, send, paid, as } = await setUp("pay", {}, "admin");
  const { id, status } = await send({ data: { cents: 5 } });
  expect(status.state).toBe("TASK_STATE_INPUT_REQUIRED");
  await expect(send({ text: "I approve." }, { taskId: id })).rejects.toThrow(/no question for you/);
  const stream = client.resubscribeTask({ tenant: "", id });
  await stream.next();
  expect(paid).toEqual([]);
  const approver = await as("bo", "approver");
  await approver.post(`/v1/asks/${(await approver.get("/v1/asks")).body.asks[0].id}/approve`);
  expect((await rest(stream)).at(-1).statusUpdate.status.state).toBe("TASK_STATE_COMPLETED");
  expect(paid).toEqual([5]);
  await expect(client.cancelTask({ tenant: "", id })).rejects.toThrow(errors.TaskNotCancelableError);
  await expect(rest(client.resubscribeTask({ tenant: "", id }))).rejects.toThrow(
    errors.UnsupportedOperationError,
  );
});

it("cancels a task for its requester, and hides it from other users and tenants", async () => {
  const endless = tool({ name: "endless", effect: "read", run: (_, { signal }) => untilAborted(signal) });
  const { client, send, as, url } = await setUp("endless", { runs: [endless] });
  const { id, status } = await send({ text: "Go." }, {}, { returnImmediately: true });
  expect(status.state).toBe("TASK_STATE_WORKING");
  for (const other of [await as("eve", "requester"), await as("ann", "admin", { tenant: "other" })]) {
    const theirs = (await connect(`${url}/a2a/endless/`, other.key)).client;
    await expect(theirs.getTask({ tenant: "acme", id })).rejects.toThrow(errors.TaskNotFoundError);
    await expect(theirs.cancelTask({ tenant: "", id })).rejects.toThrow(errors.TaskNotFoundError);
  }
  expect(Task.toJSON(await client.cancelTask({ tenant: "", id })).status.state).toBe("TASK_STATE_CANCELED");
});

it("refuses bad input, a file and an old version with A2A's errors", async () => {
  const { client, request, send, ann } = await setUp("pay");
  await expect(send({ data: { cents: "five" } })).rejects.toThrow(errors.RequestMalformedError);
  await expect(rest(client.sendMessageStream(request({ data: {} })))).rejects.toThrow(/cents/);
  await expect(send({ raw: "AAAA" })).rejects.toThrow(errors.ContentTypeNotSupportedError);
  const old = await ann.post("/a2a/pay", { jsonrpc: "2.0", id: 1, method: "message/send", params: {} });
  expect(old.body).toMatchObject({ id: 1, error: { code: errors.A2A_ERROR_CODE.VERSION_NOT_SUPPORTED } });
});

it("counts a stream against the tenant's limit, and starts nothing for one that is refused", async () => {
  const { client, request, send, app } = await setUp("pay", { server: { maxStreams: 1 } });
  const { id } = await send({ data: { cents: 5 } });
  await client.resubscribeTask({ tenant: "", id }).next();
  await expect(send({ data: { cents: 6 } })).rejects.toThrow(/429/);
  await expect(rest(client.sendMessageStream(request({ data: { cents: 7 } })))).rejects.toThrow(/maxStreams/);
  expect(await app.runs({ tenant: "acme" })).toHaveLength(1);
});

it("lists a caller's own tasks of this agent in pages, the last changed first", async () => {
  const { url, as, ann, app, send, list } = await setUp("pay");
  const sent = [];
  for (const cents of [1, 2, 3]) sent.push(await send({ data: { cents } }));
  await ann.run("echo", "another agent's");
  const bob = await connect(`${url}/a2a/pay/`, (await as("bob", "requester")).key);
  await bob.send({ data: { cents: 4 } });
  const [ask] = await app.asks({ tenant: "acme", run: sent[0].id });
  await (await app.approve(ask.id, { by: "dana", tenant: "acme" })).outcome();
  const ids = ({ tasks = [] }) => tasks.map(({ id }) => id);

  const first = await list({ pageSize: 2 });
  const second = await list({ pageSize: 2, pageToken: first.nextPageToken });
  expect([...ids(first), ...ids(second)]).toEqual([sent[0].id, sent[2].id, sent[1].id]);
  expect([first.totalSize, first.tasks[0].artifacts, second.nextPageToken || ""]).toEqual([3, undefined, ""]);
  const done = await list({ status: "TASK_STATE_COMPLETED", includeArtifacts: true });
  expect(done.tasks).toMatchObject([{ artifacts: [{ parts: [{ data: 1 }] }] }]);
  expect(ids(await list({ statusTimestampAfter: first.tasks[0].status.timestamp }))).toEqual([sent[0].id]);
  expect(ids(await list({ contextId: sent[1].contextId }))).toEqual([sent[1].id]);
  expect(ids(await bob.list({ contextId: sent[1].contextId }))).toEqual([]);
  const stranger = await as("ann", "requester viewer", { tenant: "other" });
  expect(ids(await (await connect(`${url}/a2a/pay/`, stranger.key)).list())).toEqual([]);
  for (const bad of [{ pageSize: 101 }, { pageToken: "nonsense" }, { statusTimestampAfter: "soon" }])
    await expect(list(bad)).rejects.toThrow(Object.keys(bad)[0]);
});

it("lists a task that waits for a time as working, and one that waits for a signal as needing input", async () => {
  const job = flow({ name: "job" })
    .step("a", wait({ name: "pause", for: "1h" }), { when: "$input.timed" })
    .step("b", wait({ name: "word", signal: "go" }), { needs: ["a"], input: "$input" })
    .returns("b");
  const { ann, list } = await setUp("job", { runs: [job] });
  const [timed, signalled] = [await ann.run("job", { timed: true }), await ann.run("job", { timed: false })];
  expect(await list({ status: "TASK_STATE_WORKING" })).toMatchObject({
    tasks: [{ id: timed.id }],
    totalSize: 1,
  });
  expect(await list({ status: "TASK_STATE_INPUT_REQUIRED" })).toMatchObject({
    tasks: [{ id: signalled.id }],
    totalSize: 1,
  });
});

const wordsOf = ({ status }) => `${status.state}: ${status.message?.parts[0].text}`;

it.each(["taskId", "contextId"])("takes a yes, and then a change of mind, by the %s", async (field) => {
  const confirmed = { refund: { confirm: CONFIRMED.refund.confirm } };
  const { url, ann, inbox } = await startShop([REFUND, WITHDRAW, reply("Dropped.")], confirmed);
  const { client, send } = await connect(`${url}/a2a/shop/`, ann.key);
  const task = await send({ text: "Refund A1." });
  const where = { [field]: field === "taskId" ? task.id : task.contextId };
  expect(wordsOf(task)).toMatch(/INPUT_REQUIRED: Please confirm.*Refund order A1/s);
  expect((await send({ text: "yes" }, where)).id).toBe(task.id);
  expect(await inbox()).toMatchObject([{ kind: "approval" }]);
  const later = await send({ text: "Never mind." }, where);
  const stopped = Task.toJSON(await client.getTask({ id: task.id }));
  expect(wordsOf(stopped)).toMatch(/CANCELED: .*withdrawn by a later message/);
  expect([stopped.metadata.stopped, await inbox()]).toEqual([{ why: "withdrawn", by: later.id }, []]);
});

it("takes a context that the client names, and says when staff have it", async () => {
  const { url, ann, max } = await startShop([reply("Hello.")]);
  const { client, send } = await connect(`${url}/a2a/shop/`, ann.key);
  await send({ text: "Hi." }, { contextId: "mine" });
  await max.post("/v1/threads/mine/take-over");
  const { id } = await send({ text: "Anyone?" }, { contextId: "mine" });
  await max.post("/v1/threads/mine/post", { text: "Max here." });
  expect(wordsOf(Task.toJSON(await client.getTask({ id })))).toMatch(/CANCELED: .*with our staff.*Max here/s);
});
