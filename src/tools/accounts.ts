import { ConvokeError, suggest } from "../core/errors.js";
import { isObject, type Json } from "../core/json.js";
import { describeError } from "./failures.js";

export interface Credential {
  readonly token: string;
  /** By default, the `exp` claim of a JWT. */
  readonly expiresAt?: Date;
}

export interface AccountConfig {
  /** Gets a fresh credential. It is called at start-up, before expiry, and once after a 401. */
  readonly credential: () => string | Credential | Promise<string | Credential>;
  /** Asks the issuer what a token really grants. By default, a JWT's `scope` or `scp` claim says. */
  readonly grants?: (token: string) => readonly string[] | Promise<readonly string[]>;
}

interface Held {
  readonly token: string;
  readonly refreshAt: number;
}

const REFRESH_AHEAD_MS = 60_000;
const TOKENS_REMEMBERED = 64;

/** Holds service accounts' credentials, in memory only. */
export class Accounts {
  readonly #held = new Map<string, Promise<Held>>();
  readonly #secrets = new Set<string>();

  constructor(
    private readonly configs: Readonly<Record<string, AccountConfig>>,
    private readonly now: () => number,
    /** Secrets that never change, such as models' keys. */
    private readonly keys: readonly string[] = [],
  ) {}

  /** Callers share one refresh. `rejected` is a token that has just met a 401. */
  async token(name: string, rejected?: string): Promise<string> {
    const known = this.#held.get(name);
    const held = await known?.catch(() => undefined);
    if (held && held.token !== rejected && held.refreshAt > this.now()) return held.token;
    const latest = this.#held.get(name);
    const fresh = latest && latest !== known ? latest : this.#fetch(name);
    this.#held.set(name, fresh);
    return (await fresh).token;
  }

  /** Throws unless the account grants exactly what `holder` needs. */
  async verify(name: string, holder: string, needed: readonly string[]): Promise<void> {
    const where = `${holder} runs under the account "${name}"`;
    if (!Object.hasOwn(this.configs, name)) {
      const hint = suggest(name, Object.keys(this.configs));
      throw new ConvokeError("bad-config", `${where}, which is not in the config's "accounts".${hint}`);
    }
    const granted = await this.#grants(name).catch((error: unknown) => {
      const cause = this.redact(describeError(error));
      throw new ConvokeError("bad-config", `${where}, whose grants could not be read: ${cause}`);
    });
    const lacking = needed.filter((scope) => !granted.includes(scope));
    const surplus = granted.filter((scope) => !needed.includes(scope));
    const differences = [
      ...(lacking.length > 0 ? [`lacks ${lacking.join(", ")}`] : []),
      ...(surplus.length > 0 ? [`grants ${surplus.join(", ")} beyond what its tools need`] : []),
    ];
    if (differences.length === 0) return;
    const fix = "Change the account's grants, or the tools' scopes.";
    throw new ConvokeError("bad-config", `${where}, which ${differences.join(" and ")}. ${fix}`);
  }

  /** The text without any recent token, be it bare or escaped for JSON or a URL. */
  redact(text: string): string {
    let clean = text;
    for (const token of [...this.keys, ...this.#secrets]) {
      for (const form of [token, JSON.stringify(token).slice(1, -1), encodeURIComponent(token)]) {
        clean = clean.replaceAll(form, "[redacted]");
      }
    }
    return clean;
  }

  redactJson(value: Json): Json {
    const text = this.keys.length + this.#secrets.size > 0 ? JSON.stringify(value) : "";
    const clean = this.redact(text);
    return clean === text ? value : JSON.parse(clean);
  }

  async #grants(name: string): Promise<readonly string[]> {
    const token = await this.token(name);
    const { scope, scp } = claimsOf(token);
    const granted = (await this.configs[name]?.grants?.(token)) ?? scope ?? scp;
    if (typeof granted === "string") return granted.split(" ").filter(Boolean);
    if (Array.isArray(granted)) return granted.map(String);
    throw new Error('its token has no "scope" or "scp" claim. Give the account a "grants" function.');
  }

  async #fetch(name: string): Promise<Held> {
    const given = await this.configs[name]?.credential();
    const { token, expiresAt } = typeof given === "string" ? { token: given } : (given ?? {});
    if (!token) throw new Error(`The account "${name}" gave no token.`);
    this.#secrets.add(token);
    const [oldest] = this.#secrets;
    if (oldest && this.#secrets.size > TOKENS_REMEMBERED) this.#secrets.delete(oldest);
    const { exp } = claimsOf(token);
    const expiry = expiresAt ? Number(expiresAt) : typeof exp === "number" ? exp * 1000 : Infinity;
    return { token, refreshAt: expiry - Math.min(REFRESH_AHEAD_MS, (expiry - this.now()) / 2) };
  }
}

/** Unverified: the token is our own, and is read only to learn what its issuer put in it. */
function claimsOf(token: string): Record<string, unknown> {
  try {
    const claims: unknown = JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
    return isObject(claims) ? claims : {};
  } catch {
    return {};
  }
}
