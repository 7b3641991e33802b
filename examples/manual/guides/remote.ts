import { randomBytes } from "node:crypto";
import { open, remote, tool } from "convoke";
import { serveWorker } from "convoke/worker";

const secret = `whsec_${randomBytes(32).toString("base64")}`; // both sides hold it

// The worker, which is usually a process of its own:
const track = tool({ name: "tracker", effect: "read", run: (parcel) => `${parcel} is in Hangzhou.` });
const worker = await serveWorker(track, { secret });

// The project that uses it:
const tracker = remote({ name: "tracker", effect: "read", url: worker.url, secret });
const app = await open({ runs: [tracker], store: ":memory:" });
console.log((await (await app.start(tracker, "P-7")).outcome()).output);

await app.close();
await worker.close();
