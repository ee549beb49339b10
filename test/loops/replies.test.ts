import { ToolLoopError } from "deepseek-tool-loop";
import { DONE, MODES, calls, event, play, spyTool } from "../helpers.js";

const fragment = (call) => event({ tool_calls: [call] });
const fn = (name, text) => ({ function: { name, arguments: text } });

describe.each(MODES)("the reply (%s)", (_, run, streamed) => {
  test("its exact reasoning goes back", async () => {
    const reasoning = ' 先算 "7×6"\n\t😀 ';
    const { fake } = await play(run, streamed, [
      { reasoning, ...calls(["add", { a: 1, b: 2 }]) },
      calls(["add", { a: 3, b: 4 }]),
      "done",
    ]);
    const replies = fake.requests[2].messages.filter(({ role }) => role === "assistant");
    expect(replies.map((reply) => reply.reasoning_content)).toEqual([reasoning, ""]);
  });

  test.each([
    ["length", "cut_reply", 1],
    ["content_filter", "filtered_reply", 1],
    ["insufficient_system_resource", "broken_reply", 4],
    ["aborted", "broken_reply", 4],
    ["something_new", "broken_reply", 4],
    ["", "broken_reply", 4],
  ])("no call runs and no text is an answer when it ends with %j", async (finishReason, code, attempts) => {
    const { spy, runs } = spyTool();
    for (const asked of [calls(["spy", { a: 1 }], ["spy", '{"a":3,"b":12']), calls(["spy", ""]), {}]) {
      const { error, fake } = await play(run, streamed, () => ({ text: "It is 12", ...asked, finishReason }), {
        tools: [spy],
      });
      expect(error).toBeInstanceOf(ToolLoopError);
      expect(error).toMatchObject({ code, partial: { content: "It is 12", tool_calls: [] } });
      expect(error.messages).toHaveLength(1);
      expect(fake.requests).toHaveLength(attempts);
    }
    expect(runs).toEqual([]);
  });

  test.each([
    [
      "no role",
      [
        fragment({ index: 0, id: "a", ...fn("spy", '{"n":') }),
        fragment({ index: 0, ...fn(undefined, "1}") }),
        fragment({ index: 1, id: "b", ...fn("spy", '{"n":2}') }),
      ],
    ],
    [
      "a blank id and name later",
      [
        fragment({ index: 0, id: "a", ...fn("spy", "") }),
        fragment({ index: 0, id: "", ...fn("", '{"n":1}') }),
        fragment({ index: 1, id: "b", ...fn("spy", null) }),
        fragment({ index: 1, id: null, ...fn(null, '{"n":2}') }),
      ],
    ],
    [
      "id and name in every delta",
      [
        fragment({ index: 0, id: "a", ...fn("spy", '{"n"') }),
        fragment({ index: 0, id: "a", ...fn("spy", ":1}") }),
        fragment({ index: 1, id: "b", ...fn("spy", '{"n":2}') }),
      ],
    ],
    [
      "no index",
      [
        fragment({ id: "a", ...fn("spy", '{"n"') }),
        fragment(fn("", ":1}")),
        fragment({ id: "b", ...fn("spy", '{"n":2}') }),
      ],
    ],
    ["no index and no id", [fragment(fn("spy", '{"n":1}')), fragment(fn("spy", '{"n":2}'))]],
    [
      "one index for all",
      [
        fragment({ index: 0, id: "a", ...fn("spy", '{"n":1}') }),
        fragment({ index: 0, id: "b", ...fn("spy", '{"n":2}') }),
      ],
    ],
    [
      "interleaved calls",
      [
        fragment({ index: 0, id: "a", ...fn("spy", '{"n"') }),
        fragment({ index: 1, id: "b", ...fn("spy", '{"n"') }),
        fragment({ index: 0, ...fn("", ":1}") }),
        fragment({ index: 1, ...fn("", ":2}") }),
      ],
    ],
    [
      "a whole call said twice",
      [
        fragment({ index: 0, id: "a", ...fn("spy", '{"n":1}') }),
        fragment({ index: 0, id: "a", ...fn("spy", '{"n":1}') }),
        fragment({ index: 1, id: "b", ...fn("spy", '{"n":2}') }),
      ],
    ],
    [
      "a placeholder first, and a blank call last",
      [
        fragment({ index: 0, id: "a", ...fn("spy", "{}") }),
        fragment({ index: 0, id: "a", ...fn("spy", '{"n":1}') }),
        fragment({ index: 1, id: "b", ...fn("spy", '{"n":2}') }),
        fragment({ index: 2, id: "", ...fn("", "") }),
      ],
    ],
    [
      "a fresh id in every delta",
      [
        fragment({ index: 0, id: "a", ...fn("spy", "") }),
        fragment({ index: 0, id: "b", ...fn("spy", '{"n"') }),
        fragment({ index: 0, id: "c", ...fn("spy", ":1}") }),
        fragment({ index: 1, id: "d", ...fn("spy", '{"n":2}') }),
      ],
    ],
    [
      "the whole message again at the end",
      [
        fragment({ index: 0, id: "a", ...fn("spy", '{"n":1}') }),
        fragment({ index: 1, id: "b", ...fn("spy", '{"n":2}') }),
        `data: ${JSON.stringify({ choices: [{ message: { tool_calls: [fn("spy", '{"n":1}')] } }] })}\n\n`,
      ],
    ],
    [
      "calls out of order",
      [
        fragment({ index: 1, id: "b", ...fn("spy", '{"n":2}') }),
        fragment({ index: 0, id: "a", ...fn("spy", '{"n":1}') }),
      ],
    ],
    [
      "a name in pieces",
      [
        fragment({ index: 0, id: "a", ...fn("sp", "") }),
        fragment({ index: 0, ...fn("y", '{"n":1}') }),
        fragment({ index: 1, id: "b", ...fn("spy", { n: 2 }) }),
      ],
    ],
    [
      "CRLF, comments and empty choices",
      [
        "\ufeff: hello\r\n\r\n",
        'data:{"choices":[]}\r\n\r\n',
        fragment({ index: 0, id: "a", ...fn("spy", '{"n":1}') }).replaceAll("\n", "\r\n"),
        fragment({ index: 1, id: "b", ...fn("spy", '{"n":2}') }),
      ],
    ],
  ])("other servers' deltas are read as DeepSeek's: %s", async (_habit, deltas) => {
    const { spy, runs } = spyTool();
    const { answer } = await play(run, streamed, [{ body: [...deltas, event({}, "stop").trimEnd()] }, "done"], {
      tools: [spy],
    });
    expect([answer, runs]).toEqual(["done", [{ n: 1 }, { n: 2 }]]);
  });

  test.each([
    ["a call in the text", { text: '好的<｜DSML｜tool_calls><｜DSML｜invoke name="add">' }, "leaked_call", "tool call"],
    ["the same with doubled bars", { text: "<｜｜DSML｜｜tool_calls>" }, "leaked_call", "tool call"],
    ["the older markup", { text: "<｜tool▁calls▁begin｜>" }, "leaked_call", "tool call"],
    ["an empty answer", { reasoning: "Hmm.", text: "" }, "empty_reply", "empty"],
    ["a blank answer", " \n", "empty_reply", "empty"],
    ["calls announced but missing", { text: "Let me see.", finishReason: "tool_calls" }, "broken_reply", "held none"],
    ["an error in an HTTP 200", { status: 200, error: "upstream busy" }, "server_error", "upstream busy"],
    [
      "an error in mid-stream",
      { body: [event({ content: "It" }), 'data: {"error":"upstream busy"}\n\n'] },
      "server_error",
      "upstream busy",
    ],
    [
      "keep-alives, then a bare error",
      { body: ': keep-alive\n\n{"error":{"message":"upstream busy"}}' },
      "server_error",
      "upstream busy",
    ],
    [
      "the same on several lines",
      { body: ': keep-alive\n\n{\n "error": "upstream busy"\n}' },
      "server_error",
      "upstream busy",
    ],
    ["plain words in an HTTP 200", { body: "error code: 1001" }, "broken_reply", "error code: 1001"],
    ["keep-alives, then a close", { body: ": keep-alive\n\n" }, "broken_reply", "before it was finished"],
    ["blank lines, then a close", { body: "\n\n\n" }, "broken_reply", "before it was finished"],
    [
      "[DONE] with no finish reason",
      { body: event({ content: "It is 1" }) + DONE },
      "broken_reply",
      "before it was finished",
    ],
    [
      "a damaged event",
      { body: `${event({ content: "1" })}data: {"cho\n\n${event({ content: "3" }, "stop")}` },
      "broken_reply",
      '{"cho',
    ],
    [
      "a chunk that lost its prefix",
      { body: event({ content: "1" }) + event({ content: "2" }).slice(6) + event({}, "stop") },
      "server_error",
      "choices",
    ],
    [
      "an error in the choice",
      { body: '{"choices":[{"error":{"message":"upstream busy"}}]}' },
      "server_error",
      "upstream busy",
    ],
    ["a web page", { body: "<html>Sign in</html>" }, "broken_reply", "Sign in"],
    ["a dropped connection", { text: "It is 1200", disconnect: true }, "network", "127.0.0.1"],
    ["429 with no Retry-After", { status: 429, error: "slow down" }, "rate_limited", "slow down"],
    ["503", { status: 503, body: "Service Unavailable" }, "server_error", "Service Unavailable"],
  ])("%s is retried, then a typed error; no tool runs twice", async (_fault, step, code, words) => {
    const { spy, runs } = spyTool();
    const recovered = await play(run, streamed, [calls(["spy"]), step, step, "done"], { tools: [spy] });
    expect([recovered.answer, runs.length, recovered.messages.length]).toEqual(["done", 1, 4]);
    const { error, fake } = await play(run, streamed, () => step);
    expect(error).toMatchObject({ code, message: expect.stringContaining(words) });
    expect(fake.requests).toHaveLength(4);
  });

  test.each([
    [400, "bad_request"],
    [401, "bad_key"],
    [402, "no_balance"],
    [422, "bad_request"],
    [307, "bad_request"],
  ])("HTTP %i is final", async (status, code) => {
    const { error, fake } = await play(run, streamed, () => ({
      status,
      error: "its own words",
      headers: { location: "/chat/completions" },
    }));
    expect(error).toMatchObject({ code, status, message: expect.stringContaining("its own words") });
    expect(fake.requests).toHaveLength(1);
  });

  test.each(["Use <think> tags.", "The markup starts with `<｜DSML｜tool_calls>`."])(
    "the answer %j is unchanged",
    async (text) => {
      expect((await play(run, streamed, [text])).answer).toBe(text);
    },
  );

  test("text in other servers' forms is all kept", async () => {
    const body = [
      event({ reasoning: "Hm." }),
      event({
        content: [
          { type: "reasoning", text: "41?" },
          { type: "text", text: "It is " },
        ],
      }),
      event({ content: 12 }, "STOP"),
    ];
    expect((await play(run, streamed, [{ body }])).messages[1]).toMatchObject({
      content: "It is 12",
      additional_kwargs: { reasoning_content: "Hm." },
    });
  });

  test("timeout bounds keep-alives without end", async () => {
    const { error } = await play(run, streamed, () => ({ hang: true }), { fields: { timeout: 100, maxRetries: 0 } });
    expect(error.code).toBe("timeout");
  });

  test("too many calls are refused, and not retried", async () => {
    const many = calls(...Array.from({ length: 2001 }, () => ["add"]));
    const { error, fake } = await play(run, streamed, () => many);
    expect([error.code, fake.requests.length]).toEqual(["reply_too_large", 1]);
  });
});
