// What surrounds each run and each updateState of createGraph: the checked input, the lock, and the run's own saver.
import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import {
  type BaseCheckpointSaver,
  Command,
  CompiledStateGraph,
  type Messages,
  Overwrite,
  isCommand,
} from "@langchain/langgraph";
import { latestRound } from "../messages/history.js";
import { type Fields, asRecord, isRecord } from "../support/json.js";
import { EDITED, awaitsVerdict, checkResume, renameCalls } from "../threads/approval.js";
import { openCallLog } from "../threads/call-log.js";
import { updateOf } from "../threads/command.js";
import { findEdits, inputKeysOf, readUpdate } from "../threads/input.js";
import { Lock } from "../threads/lock.js";
import { isCurrentFormat, saverForRun, withoutLockCheck } from "../threads/run-saver.js";
import type { State, ThreadScope } from "../threads/state.js";
import { mayHaveEffects } from "../tools/guard.js";
import {
  checkpointerOf,
  requireStreamIterator,
  resumeMapOf,
  scratchpadOf,
  survivePoolErrors,
  withCheckpointer,
} from "../upstream.js";
import { type GraphRun, withGraphRun } from "./graph-steps.js";
import { checkConfig, withCheckedContext } from "./options.js";

type Graph = CompiledStateGraph<Fields, Fields, string>;
type Options = RunnableConfig & { durability?: "exit" | "async" | "sync" };

// maxRounds bounds a run. "sync" stores each step before the next one starts.
const DEFAULTS = { recursionLimit: Number.MAX_SAFE_INTEGER, durability: "sync" };

const isNested = (config: RunnableConfig) => scratchpadOf(config) !== undefined;

/** The same graph, which guards its threads, and shows only the keys that are the user's. */
export function guardGraph(compiled: object, template: GraphRun): Graph {
  const stock = CompiledStateGraph.prototype as Graph;
  requireStreamIterator(stock);
  const { userState } = template;
  const inputKeys = inputKeysOf(userState);

  /** A parent graph, or LangGraph's server, lends its checkpointer through the config. */
  function saverOf(graph: Graph, config: RunnableConfig): BaseCheckpointSaver | undefined {
    const saver = graph.checkpointer === false ? undefined : (checkpointerOf(config) ?? graph.checkpointer);
    survivePoolErrors(saver);
    return typeof saver === "object" ? saver : undefined;
  }

  /** The graph and the config with `saverForRun` in place of their checkpointer. */
  function withRunSaver<C extends RunnableConfig>(graph: Graph, config: C, lock?: Lock): [Graph, C] {
    const given = saverOf(graph, config);
    if (!given) return [graph, config];
    const saver = saverForRun(given, inputKeys, lock);
    if (checkpointerOf(config)) return [graph, withCheckpointer(config, saver)];
    return [Object.create(graph, { checkpointer: { value: saver } }), config];
  }

  /** Takes the lock before the run reads its thread. The caller must release it. */
  async function openRun(given: Graph, options: Options, { isNewQuestion = false } = {}) {
    const merged: Options = {
      ...given.config,
      ...options,
      configurable: { ...given.config?.configurable, ...options.configurable },
    };
    const saver = saverOf(given, merged);
    const hasOwnThread = saver && !isNested(merged) && merged.configurable?.thread_id !== undefined;
    const thread: ThreadScope = { isSync: hasOwnThread && merged.durability === "sync" };
    const run: GraphRun = { ...template, runId: {}, thread, config: withCheckpointer(merged, saver) };
    /** The state with our own keys too. */
    const readState = async () => {
      const [graph, { configurable }] = withRunSaver(given, merged);
      const { values, tasks, metadata } = await stock.getState.call(Object.create(graph, { streamChannels: {} }), {
        configurable,
      });
      const pausedNode = tasks.find(({ interrupts }) => interrupts.length > 0)?.name;
      return { state: { messages: [], plan: {}, ...values } as State, pausedNode, metadata };
    };
    // A new question closes the open calls, so it never runs one.
    const beforeFirstEntry = isNewQuestion ? undefined : async () => distrustOpenCalls(run, await readState());
    if (hasOwnThread) thread.lock = await Lock.acquire(withoutLockCheck(saver), merged, { beforeFirstEntry });
    const [graph, config] = withRunSaver(given, options, thread.lock);
    return { graph, config: withGraphRun(config, run), run, lock: thread.lock, readState };
  }
  type OpenRun = Awaited<ReturnType<typeof openRun>>;

  /** Notes the run's resume value, and checks it and any edit against the thread. */
  async function readCommand({ run, readState }: OpenRun, command: Command): Promise<Command> {
    const { resume, goto, graph } = command;
    const isById =
      isRecord(resume) &&
      Object.keys(resume).length > 0 &&
      Object.keys(resume).every((key) => /^[\da-f]{32}$/.test(key));
    if (resume != null) run.thread.resume = isById ? { byId: resume } : { bare: resume };
    const update = updateOf(command);
    const hasVerdict = (run.pausesForVerdict || run.approve) && resume != null;
    if (!run.thread.lock || !(hasVerdict || update.messages)) return command;

    const { state, pausedNode } = await readState();
    if (update.messages && (await findEdits(run, state.messages, update.messages as Messages))) {
      return new Command({ resume, goto, graph, update: { ...update, plan: { reply: EDITED } } });
    }
    if (hasVerdict) checkResume(run, state, pausedNode);
    return command;
  }

  /** Gives each edited call a new id. */
  async function withEditsRenamed({ run, readState }: OpenRun, values: unknown): Promise<unknown> {
    const update = asRecord(values).messages as BaseMessage[] | Overwrite<BaseMessage[]> | undefined;
    const edits = update && (await findEdits(run, (await readState()).state.messages, update));
    if (!edits) return values;
    const { reply, plan } = await renameCalls(run, edits.reply, edits.edited);
    const replace = (messages: BaseMessage[]) => messages.map((each) => (each.id === reply.id ? reply : each));
    const messages = update instanceof Overwrite ? new Overwrite(replace(update.value)) : replace(update);
    return { ...asRecord(values), messages, plan };
  }

  // A subclass, since withConfig makes a new graph of the same class.
  class GuardedGraph extends (CompiledStateGraph as new (fields: object) => Graph) {
    /** `invoke`, `stream` and `streamEvents` all come here. */
    override async *_streamIterator(given: never, givenOptions: Options = {}): AsyncGenerator<never> {
      checkConfig(givenOptions);
      const options = await withCheckedContext(givenOptions, template.contextSchema);
      const target = { userState, isNested: isNested(options), isStored: saverOf(this, options) !== undefined };
      const checked = await readUpdate(given, target);
      // A parent's recursion limit counts the parent's steps.
      const opened = await openRun(
        this,
        target.isNested ? { ...options, recursionLimit: DEFAULTS.recursionLimit } : options,
        { isNewQuestion: checked != null && !isCommand(checked) },
      );
      const { graph, config, run, lock } = opened;
      if (target.isNested) run.thread.resume = { bare: scratchpadOf(options)!.nullResume, byId: resumeMapOf(options) };
      async function* chunks() {
        try {
          const input = isCommand(checked) ? await readCommand(opened, checked) : checked;
          yield* stock._streamIterator.call(graph, input as Fields, config);
        } finally {
          await lock?.release();
        }
      }
      yield* (lock ? readAhead(chunks()) : chunks()) as AsyncGenerator<never>;
    }

    override async bulkUpdateState(...[given, steps]: Parameters<Graph["bulkUpdateState"]>) {
      const target = { userState, isNested: false, isStored: true };
      type Update = (typeof steps)[number]["updates"][number];
      const mapValues = (updates: Update[], change: (values: unknown) => Promise<unknown>) =>
        Promise.all(
          updates.map(async (each) =>
            each.asNode === "__copy__" ? each : { ...each, values: await change(each.values) },
          ),
        );
      const checked = await Promise.all(
        steps.map(({ updates }) => mapValues(updates, (values) => readUpdate(values, target))),
      );

      const opened = await openRun(this, given);
      try {
        const renamed = checked.map((updates) => mapValues(updates, (values) => withEditsRenamed(opened, values)));
        const all = (await Promise.all(renamed)).map((updates) => ({ updates }));
        return await stock.bulkUpdateState.call(opened.graph, opened.config, all);
      } finally {
        await opened.lock?.release();
      }
    }

    override async getState(...[given, options]: Parameters<Graph["getState"]>) {
      const [graph, config] = withRunSaver(this, given);
      const state = await stock.getState.call(graph, config, options);
      // A crash can come between a step's writes and its checkpoint. LangGraph then says that nothing is next.
      return state.next.length > 0 ? state : { ...state, next: state.tasks.map(({ name }) => name) };
    }

    override getStateHistory(...[given, options]: Parameters<Graph["getStateHistory"]>) {
      return stock.getStateHistory.call(...withRunSaver(this, given), options);
    }
  }

  const keys = [...inputKeys, ...(template.output ? ["output"] : [])];
  return new GuardedGraph({ ...compiled, config: DEFAULTS, outputChannels: keys, streamChannels: keys });
}

/** Every run leaves an entry of the lock. If a cleanup took even the latest of these, it took the call log too. */
async function distrustOpenCalls(run: GraphRun, stored: { state: State; pausedNode?: string; metadata?: object }) {
  const { state, pausedNode, metadata } = stored;
  const { reply, open } = latestRound(state.messages);
  // No call starts before its approval. And if a tool has paused and only one call is open, it is that call.
  const isKnown = awaitsVerdict(run, state) || (pausedNode === "tools" && open.length === 1);
  if (isKnown || !isCurrentFormat(metadata)) return;
  for (const call of open)
    if (mayHaveEffects(run, call)) await openCallLog(run, reply!, run.thread)!.assumeStarted(call);
}

/** Reads `source` to its end even if nobody reads the result. So an abandoned stream does not keep the lock. */
function readAhead<T>(source: AsyncIterator<T>): AsyncIterable<T> {
  type Link = Promise<{ step: IteratorResult<T>; rest: Link | undefined }>;
  const read = (): Link => {
    const link = source.next().then((step) => ({ step, rest: step.done ? undefined : read() }));
    link.catch(() => {});
    return link;
  };
  let link: Link | undefined = read();
  const next = async (): Promise<IteratorResult<T>> => {
    const { step, rest } = await link!;
    link = rest;
    return step;
  };
  return { [Symbol.asyncIterator]: () => ({ next }) };
}
