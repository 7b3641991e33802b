import { type Command, Option } from "commander";
import { commandsOf } from "./declare.js";
import { count, listed, page, port, tenant } from "./options.js";

export function declareServer(program: Command): void {
  const command = commandsOf(program.commandsGroup("Server:"));
  const redis = new Option("--redis <url>", "keep a cluster's queue in this Redis").env("CONVOKE_REDIS");
  command(
    "serve",
    "serve the HTTP API and the console, and drive runs",
    async () => (await import("../commands/serve.js")).serve,
    new Option("--port <number>", "0 takes a free one (default: 4400)").argParser(port),
    new Option("--host <address>", "0.0.0.0 for every interface (default: 127.0.0.1)"),
    redis,
  );
  command(
    "worker",
    "drive runs, with no open port",
    async () => (await import("../commands/worker.js")).worker,
    new Option("--max-runs <count>", "how many at once (default: 1,000)").argParser(count),
    new Option("--grace <duration>", "how long calls in flight get to land on SIGTERM").default("10s"),
    redis,
  );
  command(
    "copy",
    "copy a SQLite store into PostgreSQL",
    async () => (await import("../commands/copy.js")).copy,
    new Option("--from <file>", "the store, which no process may be using").makeOptionMandatory(),
    new Option("--to <url>", "a postgres:// URL with no runs or keys yet").makeOptionMandatory(),
  );
  command(
    "restore",
    "put a backup into use, with unfinished writes held for a person",
    async () => (await import("../commands/restore.js")).restore,
    new Option("--from <file>", "a SQLite backup, to copy to the store's place"),
  );
  const keys = () => import("../commands/keys.js");
  const keyCommand = commandsOf(
    program.command("key").description("make, list and revoke the server's keys"),
  );
  const names = (flags: string, description: string) =>
    new Option(flags, `${description}, separated by commas`).argParser(listed);
  keyCommand(
    "create",
    "make a key, and print it",
    async () => (await keys()).create,
    new Option("--user <id>", "whose it is").makeOptionMandatory(),
    names("--role <list>", "viewer, requester, approver, agent, admin or monitor").makeOptionMandatory(),
    names("--scopes <list>", "what its runs may do, or * for all"),
    names("--groups <list>", "whose asks it may decide, or * for all"),
    tenant,
  );
  keyCommand(
    "list",
    "list keys, without their secrets",
    async () => (await keys()).list,
    ...page.filter((option) => option !== tenant),
    new Option("--tenant <id>", "only this tenant's"),
  );
  keyCommand("revoke <id>", "revoke a key at once", async () => (await keys()).revoke);
}
