module: ./checks.ts

models:
  drafter: ${CONVOKE_MODEL:-deepseek/deepseek-v4-flash}
  second: ${CONVOKE_SECOND_MODEL:-qwen/qwen-plus}

agents:
  differences:
    description: Lists the differences between two versions of a contract.
    model: drafter
    instructions: List every clause that was added, removed or changed. Quote; do not paraphrase.
    input: Versions
    output: Differences
    checks: [quotesAreExact, reviewer]
  reviewer:
    model: second
    instructions: Pass the list only if it misses no change between the two versions. Name any that it misses.
  legal:
    model: drafter
    instructions: You are the buyer's counsel. Rate the risk of these changes in liability and in disputes.
  finance:
    model: second
    instructions: You are the buyer's controller. Rate the risk of these changes to cost and cash flow.
  operations:
    model: drafter
    instructions: You run the buyer's operations. Rate the risk of these changes to supply, and of lock-in.
  chair:
    model: second
    instructions: You chair the review. Decide on one rating, and say whose argument carried it.

panels:
  risk:
    members: [legal, finance, operations]
    output: Risk
    by: risk
    negotiate: 3
    arbiter: chair

flows:
  review:
    description: Compares two versions of a contract, and rates the risk to the buyer.
    input: Versions
    limits: { tokens: 60000 }
    steps:
      - { name: compared, run: differences }
      - { name: rated, run: risk, needs: [compared] }
    returns: { changes: $compared.changes, risk: $rated.risk, why: $rated.why }

runs: [review]
