# The after-sales desk on the retail tickets. Writes are real: they go to a shop in memory.
module: retail.ts
run: tickets
writes: real
approve: true
