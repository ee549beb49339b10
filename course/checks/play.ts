// Plays one conversation to a loop, with a server and tools of its own, and notes what the loop does.
import type { BaseMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { SafeChatDeepSeek } from "deepseek-tool-loop";
import { startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { type Conversation, describeCall, freshTools, openingOf, scriptOf } from "./conversations.ts";
import { WatchedPromise, watchInvoke } from "./watch.ts";

export type Loop = (
  llm: SafeChatDeepSeek,
  tools: StructuredToolInterface[],
  messages: BaseMessage[],
) => Promise<unknown>;

/** A loop is seen at each request, and at its end. */
export type Moment = { runs: Run[] } & (
  | { type: "asks"; messages: unknown[] }
  | { type: "returns"; value: unknown }
  | { type: "throws"; error: unknown }
  | { type: "spins" }
);

export interface Run {
  call: string;
  /** How many slow tools had finished when it started. */
  waitedFor: number;
}

export interface Played {
  moments: Moment[];
  /** The names of the tools in each request that reached the server, and of those that the loop was given. */
  offered: string[][];
  given: string[];
  /** The names of those tools at the end. */
  namesAfter: string[];
  /** What the loop started and had not waited for, when it asked again or ended. */
  unawaited: "model" | "tool" | undefined;
  /** A tool was invoked with something other than a whole call. */
  gotOnlyArguments: boolean;
  toolErrors: unknown[];
}

/** One conversation, as the solution and the learner each played it. */
export interface Pair {
  conversation: Conversation;
  solution: Played;
  learner: Played;
  /** The order of results, the words of an error and the timing of calls count too. */
  isExact: boolean;
}

const MAX_TOOL_RUNS = 200;
const forever = () => new Promise<never>(() => {});

export async function play(loop: Loop, conversation: Conversation): Promise<Played> {
  const script = scriptOf(conversation);
  const fake = await startFakeDeepSeek({ script, inProcess: true });
  const moments: Moment[] = [];
  const toolErrors: unknown[] = [];
  const pending = { model: 0, tool: 0 };
  let [runs, slowRuns, invocations, gotOnlyArguments, isOver] = [[] as Run[], 0, 0, false, false];
  let reply: WatchedPromise | undefined;
  let unawaited: Played["unawaited"];
  let end!: () => void;
  const ended = new Promise<void>((resolve) => (end = resolve));

  const note = (moment: Moment) => {
    if (isOver) return;
    moments.push(moment);
    runs = [];
    if (reply?.isAwaited === false) unawaited ??= "model";
    unawaited ??= (["model", "tool"] as const).find((what) => pending[what] > 0);
    // A loop that would go on for ever is left waiting.
    isOver = moment.type !== "asks" || moments.length > script.length;
    if (isOver) end();
  };
  const awaiting = (what: keyof typeof pending, invoke: () => Promise<unknown>) => {
    if (isOver) return forever();
    pending[what]++;
    return invoke().finally(() => pending[what]--);
  };

  // `invoke` shows what the loop really passed. The callback sees a request that is made in any other way.
  const handleChatModelStart = (_: unknown, [messages]: BaseMessage[][]) => {
    if (pending.model === 0) note({ type: "asks", messages: [...messages!], runs });
    return isOver ? forever() : undefined;
  };
  const callbacks = [{ awaitHandlers: true, handleChatModelStart }];
  const model = watchInvoke(new SafeChatDeepSeek({ ...fake.settings, retryDelay: 0, callbacks }), (input, invoke) => {
    note({ type: "asks", messages: [input].flat(), runs });
    return (reply = new WatchedPromise((resolve) => resolve(awaiting("model", invoke))));
  });

  const tools = freshTools((call) => {
    runs.push({ call: describeCall(call), waitedFor: slowRuns });
    return () => {
      if (call.name === "slowLookup") slowRuns++;
    };
  }).map((each) =>
    watchInvoke(each, (input, invoke) => {
      gotOnlyArguments ||= "item" in Object(input);
      if (++invocations > MAX_TOOL_RUNS) note({ type: "spins", runs });
      return awaiting("tool", invoke).catch((error: unknown) => (toolErrors.push(error), Promise.reject(error)));
    }),
  );
  const given = tools.map(({ name }) => name);

  loop(model, [...tools], openingOf(conversation)).then(
    (value) => note({ type: "returns", value, runs }),
    (error: unknown) => note({ type: "throws", error, runs }),
  );
  await ended;
  const offered = fake.requests.map((request) =>
    ((request.tools ?? []) as { function: { name: string } }[]).map((each) => each.function.name),
  );
  const namesAfter = tools.map(({ name }) => name);
  return { moments, offered, given, namesAfter, unawaited, gotOnlyArguments, toolErrors };
}
