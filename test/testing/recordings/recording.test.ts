import { jest } from "@jest/globals";
import * as library from "deepseek-tool-loop";
import { startFakeDeepSeek } from "deepseek-tool-loop/testing";
import fc from "fast-check";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { Masks } from "../../../src/testing/snapshots/mask.js";
import { parseRecording, printRecording } from "../../../src/testing/recordings/file.js";
import { replayFrom } from "../../../src/testing/recordings/replay.js";
import { MASKED, PROGRAMS } from "../../fixtures/recorded-programs.mjs";
import { QUESTION, calls, serve, toolOf } from "../../helpers.js";
import { folderWith } from "../../processes.js";
import { seeded } from "../../seeded.js";

const { SafeChatDeepSeek, add, multiply, runGraph, runManual } = library;
const read = (file) => readFileSync(file, "utf8");
const newFile = (files) => join(folderWith(files), "talk.json");
const upstreamOf = async (script) => ({ baseURL: (await serve(script)).fake.url, apiKey: "sk-very-secret" });

/** Runs a program against a fake server with these options. */
async function through(options, program = asking()) {
  const fake = await startFakeDeepSeek({ inProcess: true, ...options });
  const result = await program(new SafeChatDeepSeek({ ...fake.settings, retryDelay: 0 }), fake).finally(() =>
    fake.close(),
  );
  fake.assertDone();
  return result;
}
const asking =
  (options, run = runManual) =>
  (model) =>
    run({ model, tools: [multiply, add], messages: QUESTION, ...options });
const record = async (file, script, program, options) =>
  through({ record: file, upstream: await upstreamOf(script), ...options }, program);

let warn;
beforeEach(() => (warn = jest.spyOn(console, "warn").mockImplementation(() => {})));
afterEach(() => warn.mockRestore());

describe("stored recordings replay", () => {
  const saved = (name) => `test/fixtures/saved/recording-${name}.json`;

  test.each([...Object.keys(PROGRAMS).map((name) => ["v1", name]), ["v2", "errors"], ["v2", "conversations"]])(
    "%s: %s",
    async (version, name) => {
      const { run, answer } = PROGRAMS[name];
      expect(await through({ replay: saved(`${version}-${name}`) }, (_, fake) => run(library, fake.settings))).toBe(
        answer,
      );
    },
  );

  test("v1: the first that was pinned", async () => {
    const echo = toolOf("echo", ({ text }) => text, { schema: { type: "object" } });
    const { answer } = await through({ replay: saved("v1") }, asking({ tools: [echo], messages: "Echo 你好." }));
    expect(answer).toBe("It said 你好.");
  });

  test("v1: a changed result is still a difference", async () => {
    const screenshot = toolOf("screenshot", () => "No screen", { schema: z.object({}) });
    const program = asking({ tools: [add, screenshot], messages: "Take a screenshot." });
    await expect(through({ replay: saved("v1-image-result") }, program)).rejects.toThrow("at messages[2].content");
  });

  test("v2: masked, and it is still written as it was pinned", async () => {
    const program = (_, fake) => MASKED.run(library, fake.settings);
    const { answer, expected } = await through({ replay: saved("v2-masked"), mask: MASKED.mask }, program);
    expect(answer).toBe(expected);

    const file = newFile();
    await record(file, MASKED.script, program, { mask: MASKED.mask });
    const comparable = (path) =>
      read(path)
        .replace(/.*"testFile".*\n/, "")
        .replace(/<time \d>/g, "");
    expect(comparable(file)).toBe(comparable(saved("v2-masked")));
  });
});

test("a recording holds no key, and replays on the other loop, streamed", async () => {
  const file = join(folderWith(), "new/talk.json");
  const script = [
    { status: 503, error: "sk-very-secret is busy" },
    calls(["add", { a: 1, b: 2 }, "x"], ["add", "{", "x"]),
    "3",
  ];
  const recorded = await record(file, script);
  expect(read(file)).not.toContain("very-secret");
  expect((await through({ replay: file }, asking({ onEvent() {} }, runGraph))).messages).toBeSameConversation(
    recorded.messages,
  );
});

test("a broken tool fails with a diff, and no mask is offered for it", async () => {
  const [file, giving] = [newFile(), (value) => asking({ tools: [toolOf("multiply", () => value), add] })];
  await record(file, undefined, giving(6));
  const error = await through({ replay: file }, giving(5)).catch((thrown) => thrown);
  expect(error.message).toContain('at messages[2].content:\n- recorded: "6"\n+ received: "5"');
  expect(error.message).not.toContain("mask");
});

test("a reply with choices[0].error and some text is recorded as the error that the client sees", async () => {
  const choices = [{ message: { content: "Half" }, finish_reason: "stop", error: { message: "Provider failed" } }];
  const script = () => ({ body: JSON.stringify({ choices }) });
  const [file, ask] = [
    newFile(),
    (model) => model.invoke("Hi", { maxRetries: 0 }).catch(({ code, serverMessage }) => ({ code, serverMessage })),
  ];
  const direct = await ask((await serve(script)).model);
  expect(direct.serverMessage).toBe("Provider failed");
  expect([await record(file, script, ask), await through({ replay: file }, ask)]).toEqual([direct, direct]);
});

test("server_tool_calls and annotations survive a recording, and each is stored once", async () => {
  const served = { serverToolCalls: [{ id: "s1", type: "deepseek_read_url" }], annotations: [{ url: "a.example" }] };
  const file = newFile();
  const program = async (model, fake) => {
    const reply = await model.invoke("Read it.");
    await model.invoke(["Read it.", reply, "Again."]);
    return [reply.additional_kwargs.annotations, fake.requests[1].messages[1].server_tool_calls];
  };
  await record(file, [{ text: "Read.", ...served }, "Again."], program);
  expect(await through({ replay: file }, program)).toEqual([served.annotations, served.serverToolCalls]);
  expect(read(file).match(/deepseek_read_url/g)).toHaveLength(1);
});

describe("masks", () => {
  const mask = ["uuid", "time"];
  const script = [
    calls(["open"]),
    ({ messages }) => calls(["close", { id: messages.at(-1).content.slice(0, 36) }]),
    "Closed.",
  ];
  function tickets({ day = "2027-01-02", times = ["10:00:00", "10:00:05"], closed = (id) => id } = {}) {
    const [id, closes] = [randomUUID(), []];
    const tools = [
      toolOf("open", () => `${id} at ${times[0]}`),
      toolOf("close", (args) => (closes.push(args.id), `${closed(id)} at ${times[1]}`)),
    ];
    return { id, closes, program: asking({ tools, system: `Today is ${day}.` }) };
  }

  test("no masked value is in the file, and a reply passes this run's id on to the next tool", async () => {
    const [file, first, second] = [
      newFile(),
      tickets(),
      tickets({ day: "2031-12-31", times: ["11:11:11", "11:11:11"] }),
    ];
    await record(file, script, first.program, { mask });
    expect(read(file)).not.toMatch(new RegExp(`${first.id}|2027|10:00`));
    await through({ replay: file, mask }, second.program);
    expect(second.closes).toEqual([second.id]);
  });

  test("an id that was equal to another must be equal again", async () => {
    const file = newFile();
    await record(file, script, tickets().program, { mask });
    await expect(through({ replay: file, mask }, tickets({ closed: () => randomUUID() }).program)).rejects.toThrow(
      '- recorded: "<uuid 1> at <time>"\n+ received: "<uuid 2> at <time>"',
    );
  });

  test("a failure names the mask, which then fits a recording that was made without it", async () => {
    const [file, later] = [newFile(), tickets({ day: "2031-12-31" })];
    await record(file, script, tickets().program);
    await expect(through({ replay: file }, later.program)).rejects.toThrow('pass mask: ["time"]');
    await expect(through({ replay: file, mask: ["time"] }, later.program)).rejects.toThrow(
      'pass mask: ["time", "uuid"]',
    );
    await through({ replay: file, mask }, later.program);
    expect(later.closes).toEqual([later.id]);
  });

  test("a pattern is not stored, and a replay without it says so", async () => {
    const [file, program] = [newFile(), asking({ messages: "I am ada@example.com" })];
    await record(file, ["Hello."], program, { mask: [/ada@example\.com/] });
    expect(read(file)).not.toContain("ada");
    await expect(through({ replay: file }, program)).rejects.toThrow("recorded with a mask for pattern");
  });
});

describe("a good run replaces the file, a failed run never does, and nothing is lost silently", () => {
  const answers = (text) => (request) => ({ calls: [{ name: request.tools[0].function.name, args: { text } }] });
  const schema = z.object({ text: z.string() });

  test.each([
    ["withStructuredOutput", (model) => model.withStructuredOutput(schema).invoke("Say it.")],
    ["a typed answer", asking({ tools: [], output: schema })],
    ["a test that ends on a call by design", (model) => model.bindTools([toolOf("say", () => "")]).invoke("Say it.")],
  ])("%s is recorded again", async (_, program) => {
    const file = newFile();
    await record(file, answers("old words"), program);
    await record(file, answers("new words"), program);
    expect([read(file), existsSync(`${file}.partial`)]).toEqual([expect.stringContaining("new words"), false]);
  });

  test.each([
    ["a call with no result", undefined, asking({ maxRounds: 0 })],
    ["a refused key", () => ({ status: 401, error: "No." }), asking()],
    ["a cut reply", () => ({ text: "It", finishReason: "length" }), asking()],
    [
      "a failure before a good conversation",
      [{ status: 402, error: "No." }, "Hello."],
      (model) => asking()(model).catch(() => model.invoke("Hi")),
    ],
  ])("%s leaves the earlier file alone, and says so", async (_, script, program) => {
    const file = newFile();
    await record(file);
    const earlier = read(file);
    await record(file, script, program).catch(() => {});
    expect([read(file), existsSync(`${file}.partial`)]).toEqual([earlier, true]);
    expect(warn).toHaveBeenCalledWith(expect.stringContaining("talk.json.partial"));
  });

  test("of two recorders at once on one path, the second fails and keeps its run", async () => {
    const file = newFile();
    const fakes = await Promise.all(
      ["one", "two"].map(async (text) => {
        const fake = await startFakeDeepSeek({ record: file, upstream: await upstreamOf([text]) });
        await new SafeChatDeepSeek(fake.settings).invoke("Hi");
        return fake;
      }),
    );
    const failures = (await Promise.allSettled(fakes.map((fake) => fake.close()))).filter(({ reason }) => reason);
    expect(failures.map(({ reason }) => reason.message)).toEqual([expect.stringContaining("Another recorder")]);
    const kept = readdirSync(join(file, "..")).filter((name) => name.startsWith("talk"));
    expect(kept.map((name) => /"text":"(\w+)"/.exec(read(join(file, "..", name)))[1]).toSorted()).toEqual([
      "one",
      "two",
    ]);
  });

  test("a second test file that records to the same path is refused before it pays", async () => {
    const file = newFile({ "other.test.js": "" });
    await record(file);
    const own = read(file);
    writeFileSync(file, own.replace(/"testFile": ".*"/, '"testFile": "other.test.js"'));
    await expect(record(file)).rejects.toThrow("holds the recording of other.test.js");
    writeFileSync(file, own.replace(/"testFile": ".*"/, '"testFile": "renamed.test.js"'));
    await record(file);
    expect(read(file)).toBe(own);
  });
});

describe("recording: record once, then replay", () => {
  const { CI } = process.env;
  beforeEach(() => (process.env.CI = ""));
  afterAll(() => (process.env.CI = CI ?? ""));

  test("it records when the file is missing and a key is set, and replays from then on", async () => {
    const [file, { fake }] = [newFile(), await serve()];
    const options = { recording: file, upstream: { baseURL: fake.url, apiKey: "sk-very-secret" } };
    const answers = [await through(options), await through(options), await through({ recording: file })];
    expect([new Set(answers.map(({ answer }) => answer)).size, fake.requests.length]).toEqual([1, 2]);
  });

  test("it says what to do with no key, and never records in CI", async () => {
    await expect(through({ recording: newFile() })).rejects.toThrow("Set DEEPSEEK_API_KEY");
    process.env.CI = "true";
    await expect(through({ recording: newFile(), upstream: await upstreamOf() })).rejects.toThrow(
      "Nothing is recorded in CI",
    );
  });

  test("a failed first run is not what later runs replay", async () => {
    const [file, upstream] = [newFile(), await upstreamOf([{ status: 401, error: "No." }])];
    await expect(through({ recording: file, upstream })).rejects.toMatchObject({ code: "bad_key" });
    expect(existsSync(file)).toBe(false);
  });
});

test("a recording's size grows in step with its conversation at 5, 50 and 500 rounds", () => {
  const ratios = [5, 50, 500].map((rounds) => {
    const messages = [{ role: "user", content: "Count." }];
    const exchanges = Array.from({ length: rounds }, (_, a) => {
      const [id, args, reasoning] = [`call_${a}`, `{"a": ${a}, "b": 1}`, `Round ${a}.`];
      const request = { model: "deepseek-flash", messages: [...messages] };
      const call = { id, type: "function", function: { name: "add", arguments: JSON.stringify(JSON.parse(args)) } };
      messages.push(
        { role: "assistant", content: "", reasoning_content: reasoning, tool_calls: [call] },
        { role: "tool", tool_call_id: id, content: String(a + 1) },
      );
      return { request, reply: { reasoning, calls: [{ id, name: "add", args }], finishReason: "tool_calls" } };
    });
    const text = printRecording(exchanges, new Masks(), undefined);
    const { answer } = replayFrom("file", parseRecording("file", text), new Masks());
    expect(answer(exchanges.at(-1).request).reasoning).toBe(`Round ${rounds - 1}.`);
    return text.length / JSON.stringify(messages).length;
  });
  expect(Math.max(...ratios)).toBeLessThan(1.5);
});

test("what our loops send is stored as one conversation, with each message once", async () => {
  const file = newFile();
  await record(file, undefined, asking({ messages: "(12+30)*2", system: "Be brief." }));
  const entries = JSON.parse(read(file)).conversations.map((each) =>
    each.map((entry) => entry.role ?? Object.keys(entry)[0]),
  );
  expect(entries).toEqual([["settings", "system", "user", "reply", "tool", "reply", "tool", "reply"]]);
});

test("any requests, forked, trimmed and interleaved, replay from their file with other ids", () => {
  const step = fc.record({
    from: fc.nat(),
    drop: fc.nat(2),
    id: fc.nat(3),
    echo: fc.boolean(),
    fails: fc.boolean(),
    model: fc.constantFrom("a", "b"),
  });
  const play = (steps) => {
    const ids = Array.from({ length: 4 }, () => randomUUID());
    const histories = [[]];
    return steps.map(({ from, drop, id, echo, fails, model }, index) => {
      const messages = [...histories[from % histories.length].slice(drop), { role: "user", content: ids[id] }];
      const text = `${index} ${echo ? ids[id] : ""}`;
      histories.push([...messages, { role: "assistant", content: text }]);
      return {
        request: { model, user_id: String(index), messages },
        reply: fails ? { status: 500, error: text } : { text },
      };
    });
  };
  const masks = new Masks(["uuid"]);
  fc.assert(
    fc.property(fc.array(step, { minLength: 1, maxLength: 12 }), (steps) => {
      const text = printRecording(play(steps), masks, undefined);
      expect(text).not.toMatch(/[\da-f]{12}/);
      const { answer, unused } = replayFrom("file", parseRecording("file", text), masks);
      for (const { request, reply } of play(steps)) expect(answer(request)).toEqual(reply);
      expect(unused).toEqual([]);
    }),
    seeded(200),
  );
});

const v2 = (conversations) => JSON.stringify({ format: "deepseek-tool-loop recording", version: 2, conversations });
test.each([
  ["not valid JSON", "{"],
  ["version 3", '{"format":"deepseek-tool-loop recording","version":3}'],
  ["lacks", '{"format":"deepseek-tool-loop recording","version":1,"exchanges":[{}]}'],
  ["no conversations", v2(undefined)],
  ["conversations[0] has an entry with none of", v2([[{ replay: {} }]])],
  ["conversations[1] repeats messages", v2([[], [{ repeat: { conversation: 0, first: 0, count: 1 } }]])],
])("a bad file is refused with the cause: %s", async (cause, content) => {
  await expect(startFakeDeepSeek({ replay: newFile({ "talk.json": content }) })).rejects.toThrow(cause);
});

test.each([
  [{ replay: "a", record: "a" }, "only one of record and replay"],
  [{ mask: ["uuid"] }, "mask goes with"],
  [{ recordings: "a" }, 'no option "recordings"'],
  [{ record: "a", upstream: { baseUrl: "http://127.0.0.1:1" } }, 'upstream has no option "baseUrl"'],
  [{ record: true }, "must be the path"],
])("the options %j are refused", async (options, words) => {
  await expect(startFakeDeepSeek(options)).rejects.toThrow(words);
});

describe("a masked value stays hidden and equal", () => {
  const token = ({ messages }) => JSON.parse(messages.at(-1).content).token;

  test("a result that repeats the model's own id must repeat it again", async () => {
    const [file, mask] = [newFile(), ["uuid"]];
    const deleting = (which) => asking({ tools: [toolOf("remove", ({ id }) => `Deleted ${which(id)}`)] });
    await record(file, [calls(["remove", { id: randomUUID() }]), "Done."], deleting(String), { mask });
    await through({ replay: file, mask }, deleting(String));
    await expect(
      through(
        { replay: file, mask },
        deleting(() => randomUUID()),
      ),
    ).rejects.toThrow("messages[2].content");
  });

  test.each([
    ["a long value", "SECRET0", "SECRET1"],
    ["a short value", "zq", "xj"],
  ])("%s that a lookbehind found is known wherever it is repeated", async (_, first, second) => {
    const [file, mask, used] = [newFile(), [/(?<="token":")\w+/], []];
    const echo = (value) => (value.length > 2 ? `/users/${value}` : "ok");
    const program = (value) =>
      asking({
        tools: [
          toolOf("login", () => ({ token: value, url: echo(value) })),
          toolOf("use", (args) => (used.push(args.token), echo(args.token))),
        ],
      });
    const script = [calls(["login"]), (request) => calls(["use", { token: token(request) }]), `Used ${first}.`];
    await record(file, script, program(first), { mask });
    expect(read(file)).not.toContain(first);
    const { answer } = await through({ replay: file, mask }, program(second));
    expect([answer, used]).toEqual([`Used ${second}.`, [first, second]]);
  });

  test("after an escaped newline in a JSON result", async () => {
    const [file, mask] = [newFile(), [/\bORD-\d+\b/]];
    const listing = (id) => asking({ tools: [toolOf("list", () => ({ text: `Orders:\n${id}` }))] });
    await record(file, [calls(["list"]), "ORD-100"], listing("ORD-100"), { mask });
    expect(read(file)).not.toContain("ORD-");
    expect((await through({ replay: file, mask }, listing("ORD-101"))).answer).toBe("ORD-101");
  });

  test.each([1, 8, 9, 20, 35])("a result that is cut %i characters into a UUID replays", async (kept) => {
    const [file, mask] = [newFile(), ["uuid"]];
    const tools = [toolOf("list", () => Array.from({ length: 20 }, () => randomUUID()).join(" "))];
    const program = asking({
      tools,
      maxResultLength: 74 + kept + "\n[cut: the whole result has 739 characters]".length,
    });
    await record(file, [calls(["list"], ["list"]), "Done."], program, { mask });
    expect((await through({ replay: file, mask }, program)).answer).toBe("Done.");
  });
});

test("a second run to one path in one process warns, and keeps the first", async () => {
  const file = newFile();
  await record(file, ["first words"]);
  await record(file, ["second words"]);
  const [, kept] = /recorded twice.* is in (.*)\.$/.exec(warn.mock.calls[0][0]);
  expect([read(kept), read(file)]).toEqual(
    ["first words", "second words"].map((text) => expect.stringContaining(text)),
  );
});

describe("a replay", () => {
  const script = [calls(["find"]), "Found."];
  const finding = ({ description = "Find.", system = "Be brief.", status = "open" } = {}) => {
    const find = toolOf("find", () => ({ status, createdAt: Math.random() }), { description });
    return asking({ system, tools: [add, find] });
  };
  const mask = [{ key: "createdAt" }];
  let replay;
  beforeEach(() => record((replay = newFile()), script, finding(), { mask }));

  test.each([
    ["system", { system: "Be kind." }],
    ["tools", { description: "Look up." }],
  ])("can ignore %s, and still fails on a changed result", async (part, change) => {
    await expect(through({ replay, mask }, finding(change))).rejects.toThrow("ignore");
    expect((await through({ replay, mask, ignore: [part] }, finding(change))).answer).toBe("Found.");
    await expect(through({ replay, mask, ignore: [part] }, finding({ ...change, status: "paid" }))).rejects.toThrow(
      "paid",
    );
  });

  test("that differs in one tool names it, and says how to record again", async () => {
    await expect(through({ replay, mask }, finding({ description: "Look up." }))).rejects.toThrow(
      /the tool "find"[^]*record/,
    );
  });

  test("works when the question holds the word that was the key", async () => {
    const upstream = { ...(await upstreamOf(["lm-studio is an app."])), apiKey: "lm-studio" };
    const [file, program] = [newFile(), asking({ messages: "What is lm-studio?" })];
    await through({ record: file, upstream }, program);
    expect((await through({ replay: file }, program)).answer).toContain("is an app.");
  });
});
