/** Which proxy carries a request, by the variables that curl, Go and Python read. */
import { BlockList, isIP } from "node:net";
import { ConvokeError } from "../core/errors.js";

export interface ProxyChoice {
  readonly url: string;
  /** The variable that named it. Messages give this, since the URL may hold a password. */
  readonly variable: string;
}

/** A proxy would take these for its own machine. */
const LOOPBACK = "localhost,127.0.0.0/8,::1,0.0.0.0,::";

export function proxyFor(target: URL, env: NodeJS.ProcessEnv): ProxyChoice | undefined {
  const variable = setVariable(target.protocol === "https:" ? "https_proxy" : "http_proxy", env);
  if (variable === undefined) return undefined;
  const exceptions = `${LOOPBACK},${env[setVariable("no_proxy", env) ?? ""] ?? ""}`;
  if (exceptions.split(/[,\s]+/).some((entry) => covers(entry.toLowerCase(), target))) return undefined;
  const given = String(env[variable]).trim();
  const url = given.includes("://") ? given : `http://${given}`;
  if (!/^(https?|socks5):/i.test(url) || !URL.canParse(url)) {
    throw new ConvokeError("bad-config", `${variable} must be a URL such as http://proxy.example:3128.`);
  }
  return { url, variable };
}

/** The lower-case spelling wins where both are set. */
function setVariable(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return [name, name.toUpperCase()].find((spelling) => env[spelling]?.trim());
}

/** An entry of NO_PROXY is `*`, a range of addresses, or an address or domain with an optional port. */
function covers(entry: string, target: URL): boolean {
  if (entry === "*") return true;
  const [, name = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port !== undefined && port !== (target.port || (target.protocol === "https:" ? "443" : "80")))
    return false;
  const host = bare(target.hostname);
  if (isIP(host)) return isInRange(host, bare(name));
  const domain = bare(name).replace(/^\*?\./, "");
  return domain !== "" && (host === domain || host.endsWith(`.${domain}`));
}

/** Without the brackets of an IPv6 address, or the final dot of a full name. */
function bare(host: string): string {
  return host.replace(/^\[|\]$|\.$/g, "");
}

function isInRange(address: string, range: string): boolean {
  const [start = "", bits] = range.split("/");
  const width = isIP(start) === 6 ? 128 : 32;
  if (!isIP(start) || (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= width))) return false;
  const list = new BlockList();
  list.addSubnet(start, Number(bits ?? width), familyOf(start));
  return list.check(address, familyOf(address));
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}
