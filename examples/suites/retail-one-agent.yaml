# The same tickets, for one agent that has all the desk's tools.
module: retail.ts
run: one_agent
writes: real
approve: true
