// node proxied.mjs <"undici8" or ""> <"wrapped" or "">: asks through the proxy in HTTP_PROXY, and prints each request's time limits.
import { subscribe } from "node:diagnostics_channel";
import threads from "node:worker_threads";
import zlib from "node:zlib";

const [undici, wrapped] = process.argv.slice(2);
if (undici) {
  // undici 8 needs Node 22. With these stand-ins it loads on Node 20, and installs its dispatcher there too.
  zlib.createZstdDecompress ??= () => {};
  threads.markAsUncloneable ??= () => {};
  await import(undici);
}
const own = globalThis.fetch;
if (wrapped) globalThis.fetch = (...given) => own(...given);

const limits = new Set();
subscribe("undici:request:create", ({ request: { method, headersTimeout, bodyTimeout } }) => {
  if (method === "POST") limits.add(headersTimeout).add(bodyTimeout);
});
const { converse } = await import("./conversation.mjs");
const runs = [];
for (const baseURL of ["http://model.invalid", process.env.HTTP_PROXY])
  runs.push(...(await converse({ configuration: { baseURL } })));
console.log(JSON.stringify({ runs, limits: [...limits] }));
