# yaml-language-server: $schema=node_modules/convoke/convoke.schema.json
module: ./functions.mjs # the functions that are named below

models:
  # Also openai/, anthropic/, google/, qwen/, ollama/, or { baseURL, model } for a compatible server.
  smart: deepseek/deepseek-v4-flash

tools:
  find_order:
    description: Looks up what was bought, and what was paid.
    input:
      type: object
      properties: { orderId: { type: string } }
      required: [orderId]
    output:
      type: object
      properties: { item: { type: string }, cents: { type: integer } }
      required: [item, cents]
    effect: read
    run: findOrder

  refund:
    description: Pays an order's money back.
    input:
      type: object
      properties: { orderId: { type: string }, cents: { type: integer } }
      required: [orderId, cents]
    output:
      type: object
      properties: { receipt: { type: string } }
      required: [receipt]
    effect: once # never repeated without a person's say-so, even after a crash
    dedupe: orderIdOf # one refund for an order, however many runs ask
    approval: isLarge # try: convoke run returns '{"orderId":"A-18"}'
    run: refund

teams:
  # With no lead, the plan is worked out from the members' inputs and outputs. See it: convoke plan
  returns:
    description: Refunds an order.
    input:
      type: object
      properties: { orderId: { type: string, default: A-17 } }
      required: [orderId]
    output:
      type: object
      properties: { item: { type: string }, receipt: { type: string } }
      required: [item, receipt]
    members: [find_order, refund]

  # To have a model plan from free text, put DEEPSEEK_API_KEY=... in a .env file beside this one, uncomment
  # this team, add it to `runs`, and try: convoke run desk "The kettle from order A-17 leaks."
  #
  # desk:
  #   lead: { model: smart, instructions: Settle the customer's request. }
  #   members: [find_order, refund]

runs: [returns]
