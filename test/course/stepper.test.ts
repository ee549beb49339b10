// The stepper's recorder, without a browser. The site's packages must be installed: npm run site:build does that.
import { jest } from "@jest/globals";
import { HumanMessage } from "@langchain/core/messages";
import { SafeChatDeepSeek, add, multiply } from "deepseek-tool-loop";
import { startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { quote } from "../../course/read.ts";
import { toSteps } from "../../site/src/stepper/frames.ts";
import { findPartings } from "../../site/src/stepper/partings.ts";
import { compileSide } from "../../site/src/stepper/probes.ts";
import { STEPPER_WORDS } from "../../site/src/stepper/words.ts";
import { record } from "../../site/src/worker/record.ts";
import { Recorder } from "../../site/src/worker/recorder.ts";
import { define } from "./judging.ts";
import { GRAPH_EDITS, LOOP_EDITS } from "./stepper-edits.ts";

const withoutTypes = (path) => quote(path).replace(/: [A-Z]\w+(\[\])?(?=[,)])/g, "");
const PROGRAMS = {
  manual: withoutTypes("src/tutorial/plain-loop.ts"),
  graph: withoutTypes("src/tutorial/plain-graph.ts"),
};
const words = STEPPER_WORDS.en;

function edited(side, changes) {
  return changes.reduce((code, change) => {
    expect(code.replace(...change)).not.toBe(code);
    return code.replace(...change);
  }, PROGRAMS[side]);
}

async function step(programs, job = { scenario: "chain" }) {
  const { manual, graph } = { ...PROGRAMS, ...programs };
  const { recorded, failure } = await record({
    ...job,
    manual: compileSide("manual", manual),
    graph: compileSide("graph", graph),
  });
  expect(failure).toBeUndefined();
  const steps = toSteps(recorded);
  return { ...recorded, steps, partings: findPartings(recorded, steps, words) };
}

// What an array holds, read from the messages themselves and from the stepper's rows.
const ROLES = { human: "user", ai: "assistant" };
const held = (array) =>
  array.map((item) => {
    if (item instanceof Promise) return ["promise", "…"];
    if (typeof item === "string") return ["string", JSON.stringify(item)];
    return [
      ROLES[item.type] ?? item.type,
      item.content,
      ...(item.tool_calls ?? []).map(({ id }) => id),
      ...(item.tool_call_id ? [item.tool_call_id] : []),
    ];
  });
const shown = (views) =>
  views.map(({ role, text, calls, result }) => [
    role,
    text,
    ...calls.map(({ id }) => id),
    ...(result ? [result.callId] : []),
  ]);
const captionOf = (frame) => (frame.kind === "end" ? "" : words.captions[frame.kind](frame));

/** Reads each caption as a learner does, and holds it against the arrays, the HTTP exchange and the marked line. */
function expectTrueCaptions({ frames, exchanges }, code) {
  frames.slice(1).forEach((frame, index) => {
    const [caption, before, now] = [captionOf(frame), shown(frames[index].messages), shown(frame.messages)];
    const { request, reply, status } = exchanges[frame.round - 1] ?? {};
    const line = code.split("\n")[frame.line - 1];
    const said = (pattern) => pattern.exec(caption)?.[1];
    const added = now.slice(before.length);

    if (/ppends/.test(caption)) expect(now.slice(0, before.length)).toEqual(before);
    else if (/changes|Returns/.test(caption))
      expect([now.length, String(now) === String(before)]).toEqual([Number(said(/(\d+) items?/)), false]);
    else expect(now).toEqual(before);
    if (/ppends the reply/.test(caption))
      expect(added.map((row) => row.slice(0, 2))).toEqual([["assistant", reply.choices[0].message.content]]);
    if (said(/ppends (\d+)/)) expect(added).toHaveLength(Number(said(/ppends (\d+)/)));
    if (/call's id/.test(caption)) for (const [, , id] of added) expect(before.flat()).toContain(id);

    if (caption.startsWith("Sends")) {
      const isSame =
        JSON.stringify(request.messages.map(({ role, content }) => [role, content ?? ""])) ===
        JSON.stringify(now.map((row) => row.slice(0, 2)));
      expect([Number(said(/(\d+) message/)), /whole/.test(caption), /no tools/.test(caption)]).toEqual([
        request.messages.length,
        isSame,
        !request.tools?.length,
      ]);
    }
    if (frame.kind === "reply") expect(/arrives/.test(caption)).toBe(status === 200);
    if (said(/reply has (\w+)/))
      expect(said(/reply has (\w+)/)).toBe(String(reply.choices[0].message.tool_calls?.length ?? "no"));

    if (frame.test) expect(line).toContain(frame.test.text);
    if (frame.edge && frame.kind !== "move")
      expect(line).toMatch(frame.kind === "edge" ? /addEdge/ : /addConditionalEdges/);
    if (frame.node && !frame.node.startsWith("__")) expect(line).toContain("addNode");
    if (frame.array === "state.messages") return;
    if (/^(Sends|Starts)|has returned/.test(caption)) expect(line).toContain("invoke(");
    if (/ppends|changes/.test(caption)) expect(line).toMatch(/\.(push|pop|unshift)\(|messages = /);
  });
}

function expectOutcome(run, side, code, { parts, says, failsAt, tests, caption, lost }) {
  const { frames } = run[side];
  expectTrueCaptions(run[side], code);
  expect(run.partings.map((parting) => `${parting.in} ${parting.index}`)).toEqual(parts);
  for (const { values } of run.partings) expect(values.manual).not.toBe(values.graph);
  expect(run[side].lost).toBe(lost);
  if (says) expect(Object.values(run.partings[0].values).join()).toMatch(says);
  if (failsAt) expect(code.split("\n")[frames.at(-1).line - 1]).toContain(failsAt);
  if (tests) expect(frames.filter(({ kind }) => kind === "test")).toHaveLength(tests);
  if (caption) expect(frames.map(captionOf).join("\n")).toMatch(caption);
}

afterEach(() => jest.restoreAllMocks());

test.each(Object.entries(LOOP_EDITS))("the loop, with %s, is shown as it is at every step", async (_, edit) => {
  const code = edited("manual", edit.changes);
  // The program itself hands out its variable, and each frame is held against that as it is made.
  // As a string, this function gets no probes.
  const peek = `globalThis.peek = eval("() => { try { return ${edit.holds ?? "messages"}; } catch { return messages; } }");`;
  const own = new Map();
  const frameOf = Reflect.get(Recorder.prototype, "frameOf");
  jest.spyOn(Recorder.prototype, "frameOf").mockImplementation(function (...args) {
    const frame = frameOf.apply(this, args);
    if (frame.kind !== "start") own.set(frame, held(globalThis.peek()));
    return frame;
  });
  const run = await step({ manual: code.replace(/\{$/m, `{ ${peek}`) });

  const frames = run.manual.frames.slice(1).filter(({ array }) => array !== "return");
  expect(frames.map(({ messages }) => shown(messages))).toEqual(frames.map((frame) => own.get(frame)));
  expectOutcome(run, "manual", code, edit);
});

/** The states of the same graph, run with no stepper. */
async function statesOf(code) {
  const { settings } = await startFakeDeepSeek({ inProcess: true });
  const messages = [new HumanMessage("(12+30)*2")];
  const states = [held(messages)];
  try {
    const graph = define("plainGraph", code)(new SafeChatDeepSeek(settings), [multiply, add]);
    const keep = {
      handleChainStart: (_, state) => state.messages && states.push(held(state.messages)),
      awaitHandlers: true,
    };
    states.push(held((await graph.invoke({ messages }, { callbacks: [keep] })).messages));
  } catch {
    // The states so far are all that it had.
  }
  return states;
}

const distinct = (arrays) => [...new Set(arrays.map((array) => JSON.stringify(array)))];

test.each(Object.entries(GRAPH_EDITS))("the graph, with %s, is shown as it is at every step", async (_, edit) => {
  const code = edited("graph", edit.changes);
  const run = await step({ graph: code });
  expect(distinct(run.graph.frames.map(({ messages }) => shown(messages)))).toEqual(distinct(await statesOf(code)));
  expectOutcome(run, "graph", code, edit);
});

test("the stepper says so when it cannot find the array", async () => {
  const manual = `${PROGRAMS.manual.replace("plainLoop", "inner")}\nconst plainLoop = (...args) => inner(...args);`;
  expect((await step({ manual })).manual.lost).toBe("array");
});

test("save, then load: the early start is marked, and then the wrong result", async () => {
  const { partings, steps } = await step({}, { scenario: "save-then-load" });
  expect(partings).toMatchObject([
    { in: "tools", values: { graph: "starts load() while an earlier call is still running" } },
    { in: "messages", values: { manual: 'tool: "the note"', graph: 'tool: "nothing"' } },
  ]);
  expect(captionOf(steps[partings[0].step].graph.frame)).toBe("Starts load().");
});

test("at the recursion limit, the graph's last results are shown, and no line is blamed", async () => {
  const { graph } = await step({}, { scenario: "long-task" });
  expect([graph.frames.at(-1).messages.length, graph.frames.at(-1).line]).toEqual([26, undefined]);
});

test.each([
  ["10/4+1", "10 ÷ 4 + 1 = 3.5."],
  ["123456789*987654321", "123456789 × 987654321 = 121932631112635269."],
])("the stepper's own tools answer %s", async (question, text) =>
  expect((await step({}, { scenario: "own", question })).graph.ending).toEqual({ type: "answer", text }),
);
