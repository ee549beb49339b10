import type { BaseMessage } from "@langchain/core/messages";
import {
  Annotation,
  type BaseCheckpointSaver,
  type BaseStore,
  type CompiledStateGraph,
  type ExtractStateType,
  type ExtractUpdateType,
  type Interrupt,
  type StateDefinitionInit,
} from "@langchain/langgraph";
import type { Fields } from "../support/json.js";
import { guardThreads } from "../threads/guarded-graph.js";
import { CHANNELS, type StateShape } from "../threads/state.js";
import { readStateSchema } from "../threads/user-state.js";
import { survivePoolErrors } from "../upstream.js";
import { createRun } from "./create-run.js";
import type { GraphRun } from "./graph-steps.js";
import { buildGraph } from "./graph.js";
import {
  ANYTHING,
  type Approve,
  LOOP_OPTIONS,
  type LoopOptions,
  type OptionRules,
  type RunOptions,
  checkOptions,
} from "./options.js";

export interface GraphOptions<Output = unknown, Context = Fields, Schema extends StateDefinitionInit = {}> extends Omit<
  LoopOptions<Output, Context>,
  "approve"
> {
  /** "interrupt" pauses the graph with `{ calls }`. Resume with the ids that you approve. */
  approve?: Approve<Context> | "interrupt";
  checkpointer?: BaseCheckpointSaver | boolean;
  store?: BaseStore;
  /** Your own state keys, which a tool's Command can update. */
  stateSchema?: Schema;
}

const GRAPH_OPTIONS = {
  ...LOOP_OPTIONS,
  approve: ['a function or "interrupt"', (value) => value === "interrupt" || typeof value === "function"],
  checkpointer: ANYTHING,
  store: ANYTHING,
  stateSchema: ANYTHING,
} satisfies OptionRules;

type Given = RunOptions["messages"] | RunOptions["messages"][number];
type Own<Output> = { messages: BaseMessage[]; output: Output };
type Channels<Value, Update> = {
  [Key in keyof Value]: ReturnType<typeof Annotation<Value[Key], Key extends keyof Update ? Update[Key] : Value[Key]>>;
};
type StateOf<Output, Schema> = Own<Output> & Omit<ExtractStateType<Schema>, "messages">;
type UpdateOf<Schema> = { messages?: Given } & Partial<Omit<ExtractUpdateType<Schema>, "messages">>;

export type LoopGraph<Output = unknown, Schema = {}> = CompiledStateGraph<
  StateOf<Output, Schema>,
  UpdateOf<Schema>,
  "__start__" | "model" | "approve" | "tools" | "finish",
  Channels<StateOf<Output, Schema>, UpdateOf<Schema>>,
  Channels<StateOf<Output, Schema> & { __interrupt__: Interrupt[] | undefined }, {}>,
  {}
>;

/** The loop as a compiled LangGraph, for threads, pauses and use as a subgraph. */
export function createGraph<Output = undefined, Context = Fields, Schema extends StateDefinitionInit = {}>(
  options: GraphOptions<Output, Context, Schema>,
): LoopGraph<Output, Schema> {
  checkOptions(options, GRAPH_OPTIONS);
  const { approve, checkpointer, store, stateSchema, ...loop } = options as GraphOptions;
  const userState = stateSchema && readStateSchema(stateSchema);
  const pausesForVerdict = approve === "interrupt";
  const run: GraphRun = {
    ...createRun({ ...loop, approve: pausesForVerdict ? undefined : approve }, {}),
    pausesForVerdict,
    userState,
  };
  survivePoolErrors(checkpointer);

  const shape = Annotation.Root({ ...userState?.channels, ...CHANNELS }) as StateShape;
  const compiled = buildGraph(shape, (config) => ({ ...run, config })).compile({ checkpointer, store });
  return guardThreads(compiled, run) as unknown as LoopGraph<Output, Schema>;
}
