import { jest } from "@jest/globals";
import { HumanMessage } from "@langchain/core/messages";
import { SafeChatDeepSeek } from "deepseek-tool-loop";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { Agent, MockAgent } from "undici";
import { DONE, MODES, event, play, serve } from "../helpers.js";
import { cli } from "../processes.js";

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return { server, baseURL: `http://127.0.0.1:${server.address().port}` };
}
const ANSWER = event({ content: "ok" }, "stop") + DONE;

// Jest's sandbox hides Node's dispatcher, so here the tuned path needs one to be set.
const DISPATCHER = Symbol.for("undici.globalDispatcher.1");

describe.each([
  ["the tuned path", new Agent()],
  ["fetch", undefined],
])("through %s", (_, dispatcher) => {
  const dispatch = dispatcher && jest.spyOn(dispatcher, "dispatch");
  beforeEach(() => void (globalThis[DISPATCHER] = dispatcher));
  afterEach(() => void (globalThis[DISPATCHER] = undefined));

  test("headers and query are sent, and a reply left open after [DONE] is enough", async () => {
    let seen;
    const { server, baseURL } = await listen((request, response) => ((seen = request), response.write(ANSWER)));
    const configuration = {
      baseURL: `${baseURL}/v1/`,
      defaultHeaders: new Headers({ "X-Team": "a", "X-Gone": "a" }),
      defaultQuery: { v: "2" },
      organization: "org",
    };
    const options = { headers: { "X-Call": "b" }, options: { query: { w: "3" }, headers: { "X-Gone": null } } };
    expect((await new SafeChatDeepSeek({ configuration }).invoke("Hi", options)).content).toBe("ok");
    expect(seen).toMatchObject({
      url: "/v1/chat/completions?v=2&w=3",
      headers: { "x-team": "a", "x-call": "b", "openai-organization": "org" },
    });
    expect([seen.headers.authorization, seen.headers["x-gone"]]).toEqual([undefined, undefined]);
    expect(dispatch?.mock.calls.length).toBe(dispatcher && 1);
    server.closeAllConnections();
  });

  test("a long history arrives whole, also from what was remembered of it", async () => {
    const { model, fake } = await serve(["ok", "ok"]);
    const messages = Array.from({ length: 20 }, (_, index) => new HumanMessage(`第${index}个`));
    for (const count of [19, 20]) await model.invoke(messages.slice(0, count));
    expect(fake.requests[1].messages).toEqual(messages.map(({ content }) => ({ role: "user", content })));
  });

  describe.each(MODES)("%s", (_, run, streamed) => {
    test.each([
      ["gzip", gzipSync],
      ["deflate", deflateSync],
      ["br", brotliCompressSync],
    ])("a %s reply is read", async (encoding, compress) => {
      const bytes = compress(event({ content: "好" }, "stop") + DONE);
      const step = { body: [bytes.subarray(0, 9), bytes.subarray(9)], headers: { "Content-Encoding": encoding } };
      expect((await play(run, streamed, [step])).answer).toBe("好");
    });
  });

  test.each([
    ["a dropped connection", { text: "half", disconnect: true }, { code: "network" }],
    ["keep-alives without end", { hang: true }, { code: "timeout" }],
    ["a redirect", { status: 307, error: "moved", headers: { location: "/" } }, { code: "bad_request" }],
    ["a 429", { status: 429, error: "busy", headers: { "Retry-After": "2" } }, { retryAfter: 2000 }],
  ])("%s is a typed error", async (_, step, error) => {
    const { model } = await serve([step], { maxRetries: 0, timeout: step.hang ? 50 : undefined });
    await expect(model.invoke("Hi")).rejects.toMatchObject(error);
  });

  test("a replaced fetch gets the request, and its AbortError is not retried", async () => {
    const { model, fake } = await serve([]);
    const mock = jest.spyOn(globalThis, "fetch").mockRejectedValue(new DOMException("Stop", "AbortError"));
    const error = await model.invoke("Hi").catch((thrown) => thrown);
    expect([error.code, mock.mock.calls.length, fake.requests]).toEqual(["aborted", 1, []]);
    mock.mockRestore();
  });
});

test("damaged gzip on the tuned path is a broken reply", async () => {
  const { model } = await serve([{ body: "not gzip", headers: { "content-encoding": "gzip" } }], { maxRetries: 0 });
  globalThis[DISPATCHER] = new Agent();
  const asking = model.invoke("Hi").finally(() => (globalThis[DISPATCHER] = undefined));
  await expect(asking).rejects.toMatchObject({ code: "broken_reply" });
});

test("a MockAgent that is set inside Jest's sandbox gets the request", async () => {
  const { model, fake } = await serve([]);
  globalThis[DISPATCHER] = new MockAgent();
  globalThis[DISPATCHER].get(fake.url).intercept({ path: "/chat/completions", method: "POST" }).reply(200, ANSWER);
  const { content } = await model.invoke("Hi").finally(() => (globalThis[DISPATCHER] = undefined));
  expect([content, fake.requests]).toEqual(["ok", []]);
});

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
  ["in seconds", "120", 120_000, 120_000],
  ["that is a date", new Date(Date.now() + 300_000).toUTCString(), 200_000, 300_000],
  ["that is neither", "soon", 500, 625],
])("the wait before a retry obeys a Retry-After %s", async (_, header, least, most) => {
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
    // The name that LangChain's retry middleware reads.
    retryAfterMs: 7_200_000,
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
