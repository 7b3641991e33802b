import { execFileSync } from "node:child_process";
import dns from "node:dns";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { pipeline } from "node:stream";
import tls from "node:tls";
import { onTestFinished, vi } from "vitest";
import { tempDir } from "./apps.js";

const HOST = "peer.test";

function newCertificate() {
  const dir = tempDir();
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "key.pem"];
  const names = ["-subj", `/CN=${HOST}`, "-addext", `subjectAltName=DNS:${HOST}`];
  execFileSync("openssl", ["req", "-x509", ...key, ...names, "-out", "cert.pem"], {
    cwd: dir,
    stdio: "pipe",
  });
  const file = join(dir, "cert.pem");
  return { file, cert: readFileSync(file), key: readFileSync(join(dir, "key.pem")) };
}

/**
 * A forward proxy on loopback, which the environment names until the test ends. It knows one host, `peer.test`,
 * and takes its requests to the loopback server given to `leadTo`. Like Squid, it tunnels only to port 443.
 */
export async function startProxy({ password = "" } = {}) {
  const seen: string[] = [];
  const certificate = newCertificate();
  const login = `Basic ${btoa(`ann:${password}`)}`;
  let origin = "";
  const refusalOf = ({ headers }, isKnown: boolean) =>
    password && headers["proxy-authorization"] !== login ? 407 : isKnown ? undefined : 403;
  const forward = (incoming, response) => {
    const { pathname, search } = new URL(incoming.url, origin);
    const { method, headers } = incoming;
    const outgoing = request(origin + pathname + search, { method, headers }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      pipeline(reply, response, () => {});
    });
    incoming.pipe(outgoing.on("error", () => response.destroy()));
  };
  const secure = createSecureServer(certificate, forward);
  const tunnels = [];
  const proxy = createServer((incoming, response) => {
    seen.push(incoming.url);
    const refusal = refusalOf(incoming, incoming.url.startsWith(`http://${HOST}/`));
    return refusal ? response.writeHead(refusal).end("No.") : forward(incoming, response);
  }).on("connect", (incoming, socket) => {
    seen.push(incoming.url);
    tunnels.push(socket.on("error", () => {}));
    const refusal = refusalOf(incoming, incoming.url === `${HOST}:443`);
    socket.write(`HTTP/1.1 ${refusal ?? 200} -\r\n\r\n`);
    return refusal ? socket.end() : secure.emit("connection", socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const url = `http://${password && `ann:${password}@`}127.0.0.1:${proxy.address().port}`;
  vi.stubEnv("HTTP_PROXY", url);
  vi.stubEnv("HTTPS_PROXY", url);
  // A request that goes round the proxy fails here, and asks no name server.
  const { lookup } = dns;
  vi.spyOn(dns, "lookup").mockImplementation((name, ...rest) =>
    name === "127.0.0.1" ? lookup(name, ...rest) : rest.at(-1)(new Error(`${name} was looked up.`)),
  );
  onTestFinished(() => {
    vi.unstubAllEnvs();
    vi.restoreAllMocks();
    proxy.close().closeAllConnections();
    for (const socket of tunnels) socket.destroy();
  });
  return {
    url,
    seen,
    certificateFile: certificate.file,
    /** Gives the address at which only this proxy finds that server. */
    leadTo(server: string, scheme = "https") {
      origin = server;
      return `${scheme}://${HOST}`;
    },
    /** As NODE_EXTRA_CA_CERTS would, which Node reads only when it starts. */
    trust() {
      const { connect } = tls;
      vi.spyOn(tls, "connect").mockImplementation((options) => connect({ ...options, ca: certificate.cert }));
    },
  };
}
