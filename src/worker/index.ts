export type { Bid } from "../routing/auction.js";
export type { WorkerOptions } from "./options.js";
export { type QueueOptions, type QueueWorker, serveQueue } from "./queue.js";
export { createWorker, type ServedWorker, serveWorker, type Worker } from "./serve.js";
export { type Task, taskOf } from "./task.js";
