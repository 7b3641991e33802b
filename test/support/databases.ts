import { execFileSync, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import pg from "pg";

// Real servers, from the installed programs, on free loopback ports.

const DEBIAN = "/usr/lib/postgresql";
const PASSWORD = "s3cret-of-the-tests";

function folderOf(program: string): string | undefined {
  const versions = existsSync(DEBIAN)
    ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin"))
    : [];
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin", ...versions.reverse()];
  return folders.find((folder) => existsSync(join(folder, program)));
}

export const installed = {
  postgres: folderOf("initdb"),
  redis: folderOf("redis-server"),
  pgbouncer: folderOf("pgbouncer"),
};

/** A folder for a server, and how to start it there. PostgreSQL and PgBouncer refuse to run as root. */
function homeFor(server: string) {
  const dir = mkdtempSync(join(tmpdir(), `convoke-${server}-`));
  const id = (flag: string): number => Number(execFileSync("id", [flag, "nobody"]));
  const user = process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : undefined;
  if (user) chownSync(dir, user.uid, user.gid);
  return { dir, as: { ...user, cwd: dir } };
}

/** `synced` is for measuring. Without it, only a crash of the machine itself could lose a commit. */
export async function startPostgres({ synced = false } = {}) {
  if (!installed.postgres) throw new Error("PostgreSQL is not installed: initdb was not found.");
  const program = (name: string): string => join(installed.postgres ?? "", name);
  const { dir, as } = homeFor("postgres");
  const data = join(dir, "data");
  // A locale that does not sort by bytes, as most real databases have.
  const locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"];
  writeFileSync(join(dir, "password"), PASSWORD);
  const login = ["--username=convoke", "--auth=md5", "--pwfile=password"];
  execFileSync(program("initdb"), ["-D", data, "--no-sync", ...login, ...locale], as);
  const port = await freePort();
  const settings = {
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    max_connections: 400,
    fsync: synced,
  };
  const args = [
    "-D",
    data,
    ...Object.entries(settings).flatMap(([name, value]) => ["-c", `${name}=${value}`]),
  ];
  const server = await serve(program("postgres"), args, as, /ready to accept connections/);
  return {
    url: `postgres://convoke:${PASSWORD}@127.0.0.1:${port}/postgres`,
    log: server.log,
    start: server.start,
    /** As in a crash: nothing is tidied up, and the next start recovers from the log. */
    crash: () => server.stop("SIGQUIT"),
    async close() {
      await server.stop("SIGQUIT");
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

/** Stands before the server of `location`, with PgBouncer's defaults and these settings. Gives the same place through it. */
export async function startPgBouncer(location: string, settings = {}) {
  if (!installed.pgbouncer) throw new Error("PgBouncer is not installed: pgbouncer was not found.");
  const { dir, as } = homeFor("pgbouncer");
  const url = new URL(location);
  const port = await freePort();
  const login = { auth_type: "md5", auth_file: "users.txt" };
  const all = { listen_addr: "127.0.0.1", listen_port: port, unix_socket_dir: "", ...login, ...settings };
  const lines = Object.entries(all).map(([name, value]) => `${name} = ${value}`);
  const databases = ["[databases]", `* = host=127.0.0.1 port=${url.port}`];
  writeFileSync(join(dir, "pgbouncer.ini"), [...databases, "[pgbouncer]", ...lines].join("\n"));
  writeFileSync(join(dir, "users.txt"), `"${url.username}" "${url.password}"\n`);
  const server = await serve(join(installed.pgbouncer, "pgbouncer"), ["pgbouncer.ini"], as, /process up/);
  return {
    url: String(Object.assign(url, { port })),
    async close() {
      await server.stop("SIGKILL");
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

/** It keeps nothing on disk, so a restart empties it. */
export async function startRedis() {
  if (!installed.redis) throw new Error("Redis is not installed: redis-server was not found.");
  const port = String(await freePort());
  const args = ["--port", port, "--bind", "127.0.0.1", "--save", "", "--requirepass", PASSWORD];
  const server = await serve(
    join(installed.redis, "redis-server"),
    args,
    { cwd: tmpdir() },
    /Ready to accept/,
  );
  return {
    url: `redis://:${PASSWORD}@127.0.0.1:${port}`,
    start: server.start,
    close: () => server.stop("SIGKILL"),
  };
}

/** Runs one statement in a store, behind the engine's back. */
export async function queryPostgres(location: string, sql: string) {
  const schema = new URL(location).searchParams.get("schema") ?? "convoke";
  const client = new pg.Client({ connectionString: location, options: `-c search_path=${schema}` });
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

async function serve(program: string, args: string[], options: SpawnOptions, ready: RegExp) {
  let log = "";
  let stop = async (_signal: NodeJS.Signals): Promise<void> => {};
  const start = async (): Promise<void> => {
    const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
    const exited = once(child, "exit");
    const kill = (): void => void child.kill("SIGQUIT");
    process.once("exit", kill);
    stop = async (signal) => {
      process.off("exit", kill);
      child.kill(signal);
      await exited;
    };
    const from = log.length;
    await new Promise<void>((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr]) {
        stream?.on("data", (text) => {
          log += text;
          if (ready.test(log.slice(from))) resolve();
        });
      }
      exited.then(() => reject(new Error(`${program} did not start:\n${log}`)), reject);
    });
  };
  await start();
  return { start, stop: (signal: NodeJS.Signals) => stop(signal), log: () => log };
}

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}
