/** The options that say where a command acts, and how it answers. */
export interface Flags {
  readonly config?: string;
  readonly store?: string;
  readonly tenant?: string;
  readonly json?: boolean;
}

export interface PageFlags extends Flags {
  readonly limit: number;
  readonly after?: string;
}

export interface DeciderFlags extends Flags {
  readonly by?: string;
  readonly input?: string;
}
