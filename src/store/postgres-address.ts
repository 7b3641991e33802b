import { ConvokeError } from "../core/errors.js";

/** Where a store on PostgreSQL is. */
export interface PostgresAddress {
  /** For the driver, without `schema` and `options`. */
  readonly url: string;
  readonly schema: string;
  /** The URL's own settings for a session, such as `-c statement_timeout=5000`. */
  readonly options: string;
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
  const options = url.searchParams.get("options") ?? "";
  for (const name of ["schema", "options"]) url.searchParams.delete(name);
  return { url: url.href, schema, options, shown: withoutPassword(location) };
}

/** A store's or a queue's location, fit to be shown. */
export function withoutPassword(location: string): string {
  return location.replace(/(:\/\/[^:/]*:).*@/s, "$1***@").replace(/([?&]\w*password=)[^&]*/gi, "$1***");
}
