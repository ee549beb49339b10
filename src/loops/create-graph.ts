import type { BaseMessage } from "@langchain/core/messages";
import type { InferInteropZodInput, InteropZodType } from "@langchain/core/utils/types";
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
import type { ApprovalRequest, CallOf, ValidCall } from "../tools/call-types.js";
import type { Approve, Awaitable, Verdict } from "../tools/guard.js";
import { survivePoolErrors } from "../upstream.js";
import { createRun } from "./create-run.js";
import { buildGraph } from "./graph.js";
import { guardGraph } from "./guarded-graph.js";
import {
  ANYTHING,
  type CheckedConfig,
  type ContextSchema,
  LOOP_OPTIONS,
  type LoopOptions,
  type MessageInput,
  type OptionRules,
  type Tools,
  checkOptions,
} from "./options.js";

export interface GraphOptions<
  Output = unknown,
  Context = Fields,
  State extends StateDefinitionInit = {},
  Given extends Tools = Tools,
  Schema extends ContextSchema = undefined,
> extends Omit<LoopOptions<Output, Context, Given, Schema>, "approve"> {
  /** "interrupt" pauses the graph for a person, at every call with effects or at those for which the function returns it. */
  approve?:
    | "interrupt"
    | ((call: CallOf<Given[number]>, config: CheckedConfig<Context, Schema>) => Awaitable<Verdict | "interrupt">);
  checkpointer?: BaseCheckpointSaver | boolean;
  /** Stores only each step's changes. Set it only if no checkpoint of a live thread is ever deleted. */
  compact?: boolean;
  store?: BaseStore;
  /** Your own state keys, which a tool's Command can update. */
  stateSchema?: State;
}

const GRAPH_OPTIONS = {
  ...LOOP_OPTIONS,
  approve: ['a function or "interrupt"', (value) => value === "interrupt" || typeof value === "function"],
  checkpointer: ANYTHING,
  compact: ["true or false", (value) => typeof value === "boolean"],
  store: ANYTHING,
  stateSchema: ANYTHING,
} satisfies OptionRules;

/** There is no `output` while the graph is paused. */
type Own<Output> = { messages: BaseMessage[]; output: Output | undefined };
type Channels<Value, Update> = {
  [Key in keyof Value]: ReturnType<typeof Annotation<Value[Key], Key extends keyof Update ? Update[Key] : Value[Key]>>;
};
type StateOf<Output, Schema> = Own<Output> & Omit<ExtractStateType<Schema>, "messages">;
type UpdateOf<Schema> = { messages?: MessageInput | readonly MessageInput[] } & Partial<
  Omit<ExtractUpdateType<Schema>, "messages">
>;

export type LoopGraph<Output = unknown, Schema = {}, Call = ValidCall, Context = {}> = CompiledStateGraph<
  StateOf<Output, Schema>,
  UpdateOf<Schema>,
  "__start__" | "model" | "approve" | "tools" | "finish",
  Channels<StateOf<Output, Schema>, UpdateOf<Schema>>,
  Channels<StateOf<Output, Schema> & { __interrupt__: Interrupt<ApprovalRequest<Call>>[] | undefined }, {}>,
  Channels<Context, {}>
>;

/** The loop as a compiled LangGraph, for threads, pauses and use as a subgraph. */
export function createGraph<
  Output = undefined,
  Context = Fields,
  State extends StateDefinitionInit = {},
  Given extends Tools = Tools,
  Schema extends ContextSchema = undefined,
>(
  options: GraphOptions<Output, Context, State, Given, Schema>,
): LoopGraph<Output, State, CallOf<Given[number]>, Schema extends InteropZodType ? InferInteropZodInput<Schema> : {}>;
export function createGraph(options: GraphOptions): unknown {
  checkOptions(options, GRAPH_OPTIONS);
  const { approve, checkpointer, compact, store, stateSchema, ...loop } = options;
  const userState = stateSchema && readStateSchema(stateSchema);
  const pausesForVerdict = approve === "interrupt";
  const run = createRun({ ...loop, approve: pausesForVerdict ? undefined : (approve as Approve) }, {});
  survivePoolErrors(checkpointer);

  const compiled = buildGraph(stateShape(userState, compact)).compile({ checkpointer, store });
  return guardGraph(compiled, { ...run, pausesForVerdict, userState, thread: {} });
}
