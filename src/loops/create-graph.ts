import type { BaseMessage } from "@langchain/core/messages";
import type {
  Annotation,
  BaseCheckpointSaver,
  BaseStore,
  CompiledStateGraph,
  ExtractStateType,
  ExtractUpdateType,
  Interrupt,
  StateDefinitionInit,
} from "@langchain/langgraph";
import type { Fields } from "../support/json.js";
import { stateShape } from "../threads/state.js";
import { readStateSchema } from "../threads/user-state.js";
import type { Approve } from "../tools/guard.js";
import { survivePoolErrors } from "../upstream.js";
import { createRun } from "./create-run.js";
import { buildGraph } from "./graph.js";
import { guardGraph } from "./guarded-graph.js";
import {
  ANYTHING,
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
  /** Stores only each step's changes. Set it only if no checkpoint of a live thread is ever deleted. */
  compact?: boolean;
  store?: BaseStore;
  /** Your own state keys, which a tool's Command can update. */
  stateSchema?: Schema;
}

const GRAPH_OPTIONS = {
  ...LOOP_OPTIONS,
  approve: ['a function or "interrupt"', (value) => value === "interrupt" || typeof value === "function"],
  checkpointer: ANYTHING,
  compact: ["true or false", (value) => typeof value === "boolean"],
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
  const { approve, checkpointer, compact, store, stateSchema, ...loop } = options as GraphOptions;
  const userState = stateSchema && readStateSchema(stateSchema);
  const pausesForVerdict = approve === "interrupt";
  const run = createRun({ ...loop, approve: pausesForVerdict ? undefined : approve }, {});
  survivePoolErrors(checkpointer);

  const compiled = buildGraph(stateShape(userState, compact)).compile({ checkpointer, store });
  return guardGraph(compiled, { ...run, pausesForVerdict, userState, thread: {} }) as unknown as LoopGraph<
    Output,
    Schema
  >;
}
