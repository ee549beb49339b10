// What the nodes of graph.ts do around the five steps: find their run, and turn replies and results into updates.
import { AIMessage, type BaseMessage, RemoveMessage, type ToolCall, type ToolMessage } from "@langchain/core/messages";
import { Command, type LangGraphRunnableConfig, isCommand, isGraphBubbleUp } from "@langchain/langgraph";
import { ToolLoopError, isPause } from "../errors.js";
import { isReminder, latestRound, markFiltered, setResultId, withCallsClosed } from "../messages/history.js";
import { type Fields, asRecord } from "../support/json.js";
import { applyLateVerdict, awaitsVerdict, checkerOfPlan, draftPlan } from "../threads/approval.js";
import { type CallLog, openCallLog } from "../threads/call-log.js";
import { type Followed, followCommand } from "../threads/command.js";
import { fromVersion1 } from "../threads/older-versions.js";
import type { State, ThreadRun } from "../threads/state.js";
import { storableMessage, storableReply } from "../threads/storable.js";
import { type Planned, type RunConfig, type Tool, mayHaveEffects, unwrapPause } from "../tools/guard.js";
import { checkpointerOf, requireNodeParts } from "../upstream.js";
import type { Run } from "./create-run.js";
import { inBatches } from "./plan-calls.js";
import { runTool } from "./run-tool.js";
import { withHistory } from "./with-run.js";

export interface GraphRun extends Run, ThreadRun {
  /** An error that `finish` throws, once the step that met it is stored. */
  failure?: ToolLoopError;
  /** `runGraph` follows the state through this, so that it has the history whatever happens. */
  onState?(state: State): void;
  /** `runGraph`'s own config. LangGraph would drop its unknown keys, and with its signal, finished results. */
  ownConfig?: RunConfig;
}

// A compiled graph serves many runs at once. Each brings its own GraphRun, in the config.
const RUN = Symbol("run");

export const withGraphRun = <C extends RunConfig>(config: C, run: GraphRun): C => ({
  ...config,
  configurable: { ...config.configurable, [RUN]: run },
});

/** Makes a node or an edge of a function that takes the run first, as the steps do. */
export const bindRun =
  <T>(step: (run: GraphRun, state: State) => Promise<T>) =>
  async (state: State, config: LangGraphRunnableConfig): Promise<T> => {
    const run = (config.configurable as { [RUN]: GraphRun })[RUN];
    // The nodes run one at a time, so the run holds the config of the current one.
    run.config = run.ownConfig ? { ...run.ownConfig, ...config, signal: run.ownConfig.signal } : config;
    run.onState?.(state);
    try {
      const update = await step(run, state);
      // After a stop, store nothing. The calls stay open, so a resume can run them or find their results in the log.
      config.signal?.throwIfAborted();
      return update;
    } catch (thrown) {
      const error = unwrapPause(thrown);
      throw error instanceof ToolLoopError ? withHistory(error, state.messages, state.rounds) : error;
    }
  };

/** The update of the node `model`. */
export async function beginRound(run: GraphRun, state: State, ask: (history: BaseMessage[]) => Promise<BaseMessage>) {
  const { history, updates } = await closeOpenCalls(run, state);
  let update: Partial<State>;
  try {
    const given = await ask(history);
    const reply = checkpointerOf(run.config) ? storableReply(given) : given;
    Object.assign(run.thread, { isReplyNew: true, resume: undefined });
    const plan = await draftPlan(run, reply);
    const last = state.messages.at(-1);
    update = {
      messages: changesBetween(state.messages, [...history, reply]),
      rounds: last?.type === "tool" || isReminder(last) ? state.rounds + 1 : 1,
      ...(plan && { plan }),
      ...(state.alone.length > 0 && { alone: [] }),
      ...(state.output !== undefined && { output: undefined }),
    };
  } catch (error) {
    // The thread must remember what the content filter refused, and a node that throws stores nothing.
    if (!(error instanceof ToolLoopError) || error.code !== "filtered_reply") throw error;
    run.failure = error;
    update = { messages: changesBetween(state.messages, markFiltered(history, error)) };
  }
  return updates.length > 0 ? [...updates, update].map((each) => new Command({ update: each })) : update;
}

/** The update that turns one history into another, for LangGraph's reducer. */
function changesBetween(before: BaseMessage[], after: BaseMessage[]): BaseMessage[] {
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  return [...before.slice(same).map(({ id }) => new RemoveMessage({ id: id! })), ...after.slice(same)];
}

/** A new question may follow a pause, a stop or a crash. A call that ran gets its outcome from the log. */
async function closeOpenCalls(run: GraphRun, state: State) {
  const { reply, open } = latestRound(state.messages);
  const log = open.length > 0 ? openCallLog(run, reply!, run.thread) : undefined;
  const writes = { state, written: new Map() };
  const [found, updates]: [BaseMessage[], Fields[]] = [[], []];
  for (const call of log ? open : []) {
    const outcome = await log!.findOutcome(call, { willRun: false });
    if (!outcome) continue;
    const followed = isCommand(outcome) ? await followCommand(run, call, outcome, writes) : { result: outcome };
    const { messages = [], ...update } = followed.update ?? {};
    found.push(setResultId(followed.result, reply), ...messages);
    if (followed.update) updates.push(update);
  }
  const index = state.messages.indexOf(reply!) + 1;
  return {
    history: withCallsClosed(found.length > 0 ? state.messages.toSpliced(index, 0, ...found) : state.messages),
    updates,
  };
}

type NodeOutput = { messages: BaseMessage[] } | (Command | { messages: BaseMessage[] })[];
type RunToolNode = (tools: Tool[], input: { messages: BaseMessage[] }) => Promise<NodeOutput>;

/**
 * The update of the node `tools`. With a call log, one step runs batch after batch, since the log keeps
 * each result. Without one, a step runs one batch, so that the state has its results if a later call throws.
 */
export async function runBatches(run: GraphRun, given: State, runToolNode: RunToolNode): Promise<unknown> {
  requireNodeParts(run.config);
  const migrated = fromVersion1(given);
  const state = migrated ?? given;
  const { reply, open } = latestRound(state.messages);
  // The edges lead here only with verdicts, but updateState can lead anywhere.
  if (open.length === 0 || awaitsVerdict(run, state)) return {};
  const batches = inBatches(run, open, (call) => !mayHaveEffects(run, call) && !state.alone.includes(call.id));
  const needsLog = batches.length > 1 || mayHaveEffects(run, open[0]!);
  const log = needsLog ? openCallLog(run, reply!, run.thread) : undefined;
  const revised = !migrated && (await applyLateVerdict(run, state, log));
  if (revised) return { plan: revised };

  const results: BaseMessage[] = [];
  const check = checkerOfPlan(run, state);
  const carried = migrated && { plan: migrated.plan };
  for (const calls of batches) {
    const sofar = { ...state, messages: [...state.messages, ...results] };
    const invoke = guardBatch(run, sofar, reply!, await check(calls), log);
    const tools = [...new Set(calls.map(({ name }) => name))].map((name) => ({ name, invoke }) as unknown as Tool);
    const asking = new AIMessage({
      tool_calls: calls.map(({ id, name, args }) => ({ id, name, args: asRecord(args) })),
    });
    const output = await runToolNode(tools, { messages: [asking] });
    // A Command changed the state, which later calls must see. So the step ends here.
    if (Array.isArray(output)) return [new Command({ update: { ...carried, messages: results } }), ...output];
    results.push(...output.messages);
    if (!log || log.endsStep || run.config.signal?.aborted) break;
  }
  return { ...carried, messages: results };
}

/** The function that ToolNode calls in place of each tool of the batch. It hands the call to `runTool`. */
function guardBatch(run: GraphRun, state: State, reply: BaseMessage, batch: Planned[], log: CallLog | undefined) {
  const { rounds: _rounds, plan: _plan, alone: _alone, output: _output, ...visible } = state;
  const writes = { state: visible, written: new Map() };
  const forThread = <M extends BaseMessage>(message: M) =>
    checkpointerOf(run.config) ? storableMessage(message) : message;

  async function answer(planned: Planned): Promise<ToolMessage | Command> {
    let followed: Followed | undefined;
    const message = await runTool(run, planned, {
      state: visible,
      log,
      shouldRethrow: isPause,
      followCommand: async (command) => (followed = await followCommand(run, planned.call, command, writes)).result,
    });
    if (followed?.forParent) {
      // With no parent, LangGraph would end the run as if all were well.
      if (run.config.configurable?.checkpoint_ns.includes("|")) return followed.forParent;
      throw new ToolLoopError("interrupted", "A tool returned a Command for the parent graph, but there is none.");
    }
    const result = setResultId(forThread(message), reply);
    if (!followed?.update) return result;
    // The result comes last, so that the rest is not taken for a new question. The model node moves it up to its call.
    return new Command({
      update: { ...followed.update, messages: [...followed.update.messages.map(forThread), result] },
    });
  }

  const byId = new Map(batch.map((planned) => [planned.call.id, planned]));
  return ({ id }: ToolCall) =>
    answer(byId.get(id!)!).catch((error: unknown) => {
      if (!isPause(error)) throw error;
      // LangGraph hands out a step's resume values in the order in which they are asked for, and calls that
      // run together ask in any order. So this call stays open, and runs again in a batch of its own.
      if (batch.length > 1) return new Command({ update: { alone: [id] } });
      throw isGraphBubbleUp(error) ? error : withHistory(error, state.messages, state.rounds);
    });
}
