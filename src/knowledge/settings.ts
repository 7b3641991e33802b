/** A knowledge source, as its options describe it. */
export interface Folder {
  readonly name: string;
  /** An absolute path. */
  readonly from: string;
  /** Both are keyed by the place of a file or a subfolder. */
  readonly restricted: Readonly<Record<string, readonly string[]>>;
  readonly encodings: Readonly<Record<string, string>>;
}

/** `place` is a file or a subfolder, however it is spelt: `hr`, `hr/` and `./hr` are one, and `.` is the whole folder. */
export function isUnder(file: string, place: string): boolean {
  const steps = file.split("/");
  return stepsOf(place).every((step, at) => step === steps[at]);
}

function stepsOf(place: string): string[] {
  return place
    .normalize("NFC")
    .split(/[/\\]/)
    .filter((step) => step !== "" && step !== ".");
}

/** The values that apply to a file, the outermost first. */
export function settingsFor<Value>(byPlace: Readonly<Record<string, Value>>, file: string): Value[] {
  return Object.entries(byPlace)
    .filter(([place]) => isUnder(file, place))
    .sort(([a], [b]) => stepsOf(a).length - stepsOf(b).length)
    .map(([, value]) => value);
}

/** All that a requester must hold to find a file. */
export function scopesOf({ restricted }: Folder, file: string): string[] {
  return [...new Set(settingsFor(restricted, file).flat())].sort();
}
