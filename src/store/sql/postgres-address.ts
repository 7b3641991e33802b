import { ConvokeError } from "../../core/errors.js";

/** Where a store on PostgreSQL is. */
export interface PostgresAddress {
  /** For the driver, without `schema` and `options`. */
  readonly url: string;
  readonly schema: string;
  /** The URL's own settings for a session, from `options` such as `-c statement_timeout=5000`. */
  readonly settings: Readonly<Record<string, string>>;
  /** For messages. */
  readonly shown: string;
}

const DEFAULT_SCHEMA = "convoke";

export function isPostgres(location: string): boolean {
  return /^postgres(ql)?:\/\//i.test(location);
}

export function postgresAddress(location: string): PostgresAddress {
  if (!URL.canParse(location)) {
    throw new ConvokeError(
      "bad-config",
      "The store's URL cannot be read. Write postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any of / ? # in the password.",
    );
  }
  const url = new URL(location);
  const schema = url.searchParams.get("schema") ?? DEFAULT_SCHEMA;
  if (!/^[a-z_][a-z0-9_]{0,62}$/.test(schema)) {
    throw new ConvokeError(
      "bad-config",
      `The store's schema must be up to 63 lower-case letters, digits and underscores, not ${JSON.stringify(schema)}.`,
    );
  }
  const settings = settingsIn(url.searchParams.get("options") ?? "");
  for (const name of ["schema", "options"]) url.searchParams.delete(name);
  return { url: url.href, schema, settings, shown: withoutPassword(location) };
}

/** As PostgreSQL reads them: `-c name=value` or `--name=value`, with a backslash before a space in a value. */
function settingsIn(options: string): Record<string, string> {
  const settings: Record<string, string> = {};
  const rest = options.replace(
    /(?:-c\s*|--)([\w.-]+)=((?:\\.|[^\s\\])*)/g,
    (_, name: string, value: string) => {
      settings[name.toLowerCase().replaceAll("-", "_")] = value.replace(/\\(.)/g, "$1");
      return "";
    },
  );
  if (rest.trim() !== "") {
    throw new ConvokeError(
      "bad-config",
      'The store\'s "options" must be settings, as in -c statement_timeout=5000.',
    );
  }
  if ("search_path" in settings) {
    throw new ConvokeError("bad-config", 'The store\'s "options" cannot set search_path. Use ?schema=NAME.');
  }
  return settings;
}

/** A store's or a queue's location, fit to be shown. */
export function withoutPassword(location: string): string {
  return location.replace(/(:\/\/[^:/]*:).*@/s, "$1***@").replace(/([?&]\w*password=)[^&]*/gi, "$1***");
}
