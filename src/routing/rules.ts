import type { RE2JS } from "re2js";
import { loadRe2 } from "#lazy";
import { remembered } from "../core/collections/maps.js";
import type { RoutingRule } from "../core/spec.js";
import type { Words } from "../core/words/say.js";

const patterns = new Map<string, RE2JS>();

/** Matching takes linear time whatever the pattern, so no request can stall a router. Throws if it is invalid. */
export function compilePattern(source: string): RE2JS {
  return remembered(patterns, source, () => {
    const engine = loadRe2().RE2JS;
    return engine.compile(source, engine.CASE_INSENSITIVE);
  });
}

/** Why a rule applies to a request, if it does. Any one of its conditions is enough. */
export function matchOf(rule: RoutingRule, text: string, tags: readonly string[]): Words | undefined {
  const tag = rule.tags?.find((one) => tags.includes(one));
  if (tag !== undefined) return { code: "by-tag", tag };
  const plain = text.normalize("NFKC").toLowerCase();
  const keyword = rule.keywords?.find((one) => hasWord(plain, one.normalize("NFKC").toLowerCase()));
  if (keyword !== undefined) return { code: "by-keyword", keyword };
  return rule.pattern !== undefined && compilePattern(rule.pattern).matcher(plain).find()
    ? { code: "by-pattern", pattern: rule.pattern }
    : undefined;
}

/** Scripts that put spaces between words match whole words only: "pay" is not in "paypal". */
function hasWord(text: string, word: string): boolean {
  const joins = (a = "", b = ""): boolean => /^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]{2}$/u.test(a + b);
  for (let at = text.indexOf(word); at >= 0 && word !== ""; at = text.indexOf(word, at + 1)) {
    if (!joins(text[at - 1], word[0]) && !joins(word.at(-1), text[at + word.length])) return true;
  }
  return false;
}
