# A lead plans each request, and nothing is carried out.
module: plans.ts
planOnly: true
