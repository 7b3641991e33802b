import { useTranslation } from "react-i18next";

type Vocabulary = "kind" | "source" | "event" | "shown" | "how" | "stage" | "speaker";

/** Translates a word of the engine's. One that is newer than the console is shown as it is. */
export function useWord(): (vocabulary: Vocabulary, word: string) => string {
  const { t } = useTranslation();
  return (vocabulary, word) => {
    const words: Record<string, string | undefined> = t(vocabulary, { returnObjects: true });
    return words[word.replace(".", "-")] ?? word;
  };
}
