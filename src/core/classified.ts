// Constants shared with the classifier. They are here so that their users need not load it.

/** The classifier reads only this much of a text, so that its cost is bounded. */
export const LONGEST_TEXT = 1000;

/** A team's label for requests that no one member can take whole. No runnable's name holds a space. */
export const NEEDS_LEAD = "the lead";

/** Ends the name under which a team's lessons are stored, beside routers' corrections. */
export const OF_LEAD = " lead";
