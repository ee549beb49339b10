import { SafeChatDeepSeek } from "deepseek-tool-loop";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { DONE, event, serve } from "../helpers.js";
import { cli } from "../processes.js";

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return { server, baseURL: `http://127.0.0.1:${server.address().port}` };
}
const ANSWER = event({ content: "ok" }, "stop") + DONE;

test.each([[undefined], [fetch]])(
  "headers and query are sent, and a reply left open after [DONE] is enough: %#",
  async (custom) => {
    let seen;
    const { server, baseURL } = await listen((request, response) => ((seen = request), response.write(ANSWER)));
    const configuration = {
      baseURL: `${baseURL}/v1/`,
      fetch: custom,
      defaultHeaders: new Headers({ "X-Team": "a" }),
      defaultQuery: { v: "2" },
    };
    expect((await new SafeChatDeepSeek({ configuration }).invoke("Hi", { headers: { "X-Call": "b" } })).content).toBe(
      "ok",
    );
    expect(seen).toMatchObject({ url: "/v1/chat/completions?v=2", headers: { "x-team": "a", "x-call": "b" } });
    expect(seen.headers.authorization).toBeUndefined();
    server.closeAllConnections();
  },
);

test("HTTP_PROXY is used for a remote address", async () => {
  const { fake } = await serve(["through the proxy"]);
  const { server, baseURL } = await listen();
  server.on("connect", (_request, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .pipe(connect(new URL(fake.url).port, "127.0.0.1").on("error", () => {}))
      .pipe(socket)
      .on("error", () => {});
  });
  const { stdout } = await cli(["ask", "Hi"], {
    env: { HTTP_PROXY: baseURL, DEEPSEEK_BASE_URL: "http://model.invalid" },
  });
  expect(stdout).toBe("through the proxy\n");
});

test.each([
  ["120", 120_000, 120_000],
  [new Date(Date.now() + 300_000).toUTCString(), 200_000, 300_000],
  ["soon", 500, 625],
])("the wait before a retry obeys Retry-After: %#", async (header, least, most) => {
  const { model } = await serve([{ status: 429, error: "busy", headers: { "retry-after": header } }], {
    retryDelay: 500,
  });
  const controller = new AbortController();
  const retry = await model
    .invoke("Hi", { signal: controller.signal, onEvent: (told) => controller.abort(told) })
    .catch((reason) => reason);
  expect(retry.delay).toBeGreaterThanOrEqual(least);
  expect(retry.delay).toBeLessThanOrEqual(most);
});

test("the wait doubles, and a Retry-After of hours is handed to the caller", async () => {
  const busy = { status: 503, error: "busy" };
  const { model } = await serve([busy, busy, { ...busy, headers: { "retry-after": "7200" } }], { retryDelay: 8 });
  const delays = [];
  await expect(model.invoke("Hi", { onEvent: ({ delay }) => delays.push(delay) })).rejects.toMatchObject({
    retryAfter: 7_200_000,
  });
  expect(delays.map((delay) => Math.floor(Math.log2(delay)))).toEqual([3, 4]);
});

test.each([
  ["text", Array(17).fill(event({ content: "x".repeat(1e6) }))],
  ["one event", ["data: ", ...Array(33).fill("x".repeat(1e6))]],
  ["one body", ["{", ...Array(33).fill("x".repeat(1e6))]],
])("too much in %s is refused", async (_, body) => {
  await expect((await serve([{ body }])).model.invoke("Hi")).rejects.toMatchObject({ code: "reply_too_large" });
});

test.each([
  [{ apiKey: "sk-abc\ndef" }, "bad_key"],
  [{ configuration: { baseURL: "localhost:11434" } }, "invalid_options"],
  [{ apiKey: () => "k" }, "invalid_options"],
  [{ apiKey: "k", n: 2 }, "invalid_options"],
])("%j is refused at once", (fields, code) => {
  expect(() => new SafeChatDeepSeek(fields)).toThrow(expect.objectContaining({ code }));
});
