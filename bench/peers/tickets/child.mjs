// One peer. The parent sends it tickets, and ends it.

const { system, team } = JSON.parse(process.argv[2]);
process.once("disconnect", () => process.exit(1));

const peer = await import(`./peers/${system.peer}.mjs`);

/** Calls reach the shop in the order of their starts, so no peer needs a further turn to order its writes. */
function toolsAt(url) {
  let last = Promise.resolve();
  return (name, input) => {
    last = last.then(async () => {
      const response = await fetch(`${url}/tools/${name}`, { method: "POST", body: JSON.stringify(input) });
      return response.json();
    });
    return last;
  };
}

process.on("message", async ({ url, ticket }) => {
  try {
    const call = toolsAt(url);
    const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
    const fetched = async (names, input) =>
      (await Promise.all(names.map((name) => call(name, input)))).map(asText);
    const account = system.prefetches ? await fetched(["get_account"], {}) : [];
    const lookedUp = ({ lookUps }) => (system.views ? fetched(lookUps, { request: ticket }) : []);
    // What each tuned supervisor is built from. Code hands the ticket on, so no model has to retell it.
    const delegation = {
      input: { type: "object", properties: { task: { type: "string" } }, required: ["task"] },
      instructions: `${team.supervisor}\nThe agent reads the ticket itself, so describe its task in a few words.`,
      brief: async (task, member) =>
        [task, ticket, ...account, ...(await lookedUp(member))].filter(Boolean).join("\n\n"),
    };
    const answer = await peer[system.design]({ team, ticket, call, delegation, baseURL: `${url}/v1` });
    process.send({ url, answer });
  } catch (error) {
    process.send({ url, error: String(error?.message ?? error) });
  }
});
process.send({ url: "ready" });
