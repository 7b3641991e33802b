export const memoryEn = {
  hint: "What agents with memory know of you from one conversation to the next.",
  facts: "Facts",
  noFacts: "No fact is kept about you.",
  source: "Where you said it",
  correctedBy: "Corrected by {{name}}",
  correct: "Correct",
  save: "Save",
  delete: "Delete",
  said: "What you have said",
  search: "Search your messages",
  nothingFound: "Nothing was found.",
  clear: "Forget everything",
  clearHint:
    "This deletes every fact, and agents no longer find what you have said in other conversations. It cannot be undone. The conversations themselves stay.",
};
