/** The vectors of a knowledge source's passages. They are made once, kept in the store, and searched in memory. */
import { setImmediate as nextTurn } from "node:timers/promises";
import { inSlices } from "../../routing/slices.js";
import { UNSPACED } from "../../routing/tokens.js";
import type { Stored } from "../../search/types.js";
import { gainsOf, packVector, unpackVector, type Vector } from "../../search/vectors.js";
import { sharedCollection } from "../../store/search/knowledge-files.js";
import type { Store } from "../../store/store.js";
import type { Passage } from "../passages.js";
import type { Indexed } from "./indexer.js";

const PAGE = 64;
/** The passages of each script that a model is tried on, and the share of them that it must tell apart. */
const TRIED = 48;
const PASS_MARK = 0.7;
const HAS_UNSPACED = new RegExp(`[${UNSPACED}]`, "v");

export type Script = "Chinese" | "alphabetic";
type Embed = (texts: string[]) => Promise<(number[] | Float32Array)[]>;
type Sample = { readonly key: string; readonly text: string; readonly vector: Vector };

export interface Meanings {
  /** By the name of a collection, and then by an entry's key. */
  readonly vectors: ReadonlyMap<string, ReadonlyMap<string, Vector>>;
  /** The scripts in which the model would only add noise, as an English one does in Chinese. */
  readonly unfit: readonly Script[];
}

/** Japanese and Thai count as Chinese here. */
export function scriptOf(text: string): Script {
  return HAS_UNSPACED.test(text) ? "Chinese" : "alphabetic";
}

export async function loadMeanings(store: Store, { shelves }: Indexed, embed: Embed): Promise<Meanings> {
  const vectors = new Map<string, Map<string, Vector>>();
  const samples: Record<Script, Sample[]> = { Chinese: [], alphabetic: [] };
  for (const { collection } of shelves) {
    const own = new Map<string, Vector>();
    vectors.set(collection, own);
    for await (const one of embedded(store, collection, embed)) {
      own.set(one.key, one.vector);
      const alike = samples[scriptOf(one.text)];
      if (alike.length < TRIED) alike.push(one);
    }
  }
  const unfit: Script[] = [];
  for (const script of ["Chinese", "alphabetic"] as const)
    if (!(await isFit(samples[script], embed))) unfit.push(script);
  return { vectors, unfit };
}

/** Every passage of a collection. Those that have no vector yet are given one. */
async function* embedded({ search }: Store, name: string, embed: Embed): AsyncGenerator<Sample> {
  const collection = sharedCollection(name);
  const passageOf = ({ data }: Stored): Passage => data as Passage;
  for (let after: string | undefined; ; await nextTurn()) {
    const page = await search.page(collection, PAGE, after);
    const lacking = page.filter(({ vector }) => vector === undefined);
    const packed = await packedOf(
      lacking.map(passageOf).map(({ source, text }) => `${source}\n${text}`),
      embed,
    );
    const made = new Map(lacking.map((entry, at) => [entry, packed[at] ?? ""]));
    if (made.size > 0) await search.setVectors(collection, [...made]);
    for (const entry of page)
      yield {
        key: entry.key,
        text: passageOf(entry).text,
        vector: unpackVector(entry.vector ?? made.get(entry) ?? ""),
      };
    if (page.length < PAGE) return;
    after = page.at(-1)?.key;
  }
}

async function packedOf(texts: string[], embed: Embed): Promise<string[]> {
  const numbers = texts.length > 0 ? await embed(texts) : [];
  if (numbers.length !== texts.length)
    throw new Error(`It gave ${numbers.length} vectors for ${texts.length} texts.`);
  return numbers.map(packVector);
}

/** A test that needs no labels: an excerpt from the middle of a passage should be nearest to that passage. */
async function isFit(samples: readonly Sample[], embed: Embed): Promise<boolean> {
  if (samples.length < 2) return true;
  const excerpts = samples.map(({ text }) => {
    const length = scriptOf(text) === "Chinese" ? 24 : 80;
    const characters = [...text];
    return characters.splice(Math.max(0, characters.length - length) >> 1, length).join("");
  });
  const rivals = samples.map(({ key, vector }) => [key, vector] as const);
  let right = 0;
  for (const [at, packed] of (await packedOf(excerpts, embed)).entries())
    if ((await inSlices(gainsOf(unpackVector(packed), rivals, 1))).has(samples[at]?.key ?? "")) right++;
  return right >= PASS_MARK * samples.length;
}
