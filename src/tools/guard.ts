// What the guard knows about a run's tools, and the types that its parts share.
import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { isInteropZodSchema } from "@langchain/core/utils/types";
import type { ModelEvent } from "../deepseek/reply.js";
import { findByName } from "../deepseek/tool-names.js";
import { ToolLoopError, callbackFailure, invalidOptions, isPause, requireCount } from "../errors.js";
import { MODEL_TEXTS } from "../messages/model-texts.js";
import type { Call } from "../messages/normal.js";
import { unlessAborted } from "../support/abort.js";
import { type Fields, asRecord, asString, copyData, isRecord } from "../support/json.js";
import type { ValidCall } from "./call-types.js";

export type Tool = StructuredToolInterface & { metadata?: Fields; responseFormat?: string };

/** A tool that the server runs itself, such as `{ type: "deepseek_web_search" }`. */
export interface ServerTool {
  type: string;
  [setting: string]: unknown;
}

export type Awaitable<T> = T | Promise<T>;

/** Tokens and retries; the start of each call; and each reply and each result, as soon as it is finished. */
export type LoopEvent<Call = ValidCall> =
  ModelEvent | { type: "call"; call: Call } | { type: "message"; message: BaseMessage };

/** LangChain's usual config. `context` is yours: the user, the tenant, a database. */
export type RunConfig<Context = Fields> = RunnableConfig & { context?: Context };

/** Only `true` lets the call run. The model is told the `reason` of a refusal. */
export type Verdict = boolean | { reason: string };

export type Approve<Context = Fields, Call = ValidCall> = (
  call: Call,
  config: RunConfig<Context>,
) => Awaitable<Verdict>;

export interface GuardOptions<Config = RunConfig, Call = ValidCall> {
  /** Milliseconds for one call. Default 120,000. */
  toolTimeout?: number;
  /** Characters of one result that the model sees. Default 100,000. */
  maxResultLength?: number;
  /** Asked about each valid call that is not read-only, before any call of its reply runs. */
  approve?: (call: Call, config: Config) => Awaitable<Verdict>;
  /** The tools with a JSON schema, such as MCP's, whose hints are believed, or `true` for all. Default: none. */
  trustHints?: boolean | readonly string[];
}

/** The checked options that every part of the guard takes first. */
export interface Guard extends Required<Omit<GuardOptions, "approve">>, Pick<GuardOptions, "approve"> {
  tools: readonly Tool[];
  /** Goes to the model, the tools and the user's functions. Its `signal` stops the run. */
  config: RunConfig;
  /** Tells this run from a later one on the same conversation. */
  runId: unknown;
  /** Never throws: a listener that fails aborts the signal. */
  emit?: ((event: LoopEvent) => void) | undefined;
}

/** A call that may run, with the arguments that its tool gets. */
export interface Allowed {
  kind: "allowed";
  call: Call;
  tool: Tool;
  args: unknown;
}

/** A call that must not run, with what the model is told. */
export interface Refused {
  kind: "refused";
  call: Call;
  reason: string;
}

export type Planned = Allowed | Refused;

export const refuseCall = (call: Call, reason: string): Refused => ({ kind: "refused", call, reason });

export function createGuard(options: GuardOptions, tools: readonly Tool[], config: RunConfig): Guard {
  const { approve, toolTimeout = 120_000, maxResultLength = 100_000, trustHints = false } = options;
  requireCount("toolTimeout", toolTimeout, 1);
  requireCount("maxResultLength", maxResultLength, 100);
  return { tools, config, approve, toolTimeout, maxResultLength, trustHints, runId: {} };
}

export const isTool = (value: unknown): value is Tool =>
  isRecord(value) && typeof value.invoke === "function" && "schema" in value;

export const returnsArtifact = (tool: Tool) => tool.responseFormat === "content_and_artifact";

/** MCP adapters make tools of this form. It decides how arguments and results are read, and never what is trusted. */
export const hasMcpForm = (tool: Tool) => returnsArtifact(tool) && !isInteropZodSchema(tool.schema);

type Trust = Guard["trustHints"];

/** A zod schema is written in the user's own code. A JSON schema may come from a server, and so may its hints. */
function hasHint(tool: Tool, hint: string, trust: Trust): boolean {
  if ((tool.metadata?.annotations as Fields | undefined)?.[hint] !== true) return false;
  return isInteropZodSchema(tool.schema) || (typeof trust === "boolean" ? trust : trust.includes(tool.name));
}

/** It has no effects, so it needs no approval and may run beside its neighbours. */
export const isReadOnly = (tool: Tool, trust: Trust = false) => hasHint(tool, "readOnlyHint", trust);

/** To start one of its calls again does no harm. */
export const isRepeatable = (tool: Tool, trust: Trust) =>
  isReadOnly(tool, trust) || hasHint(tool, "idempotentHint", trust);

export const hasEffects = (guard: Guard, planned: Planned): planned is Allowed =>
  planned.kind === "allowed" && !isReadOnly(planned.tool, guard.trustHints);

/** The same question, before the call's arguments are checked. */
export function mayHaveEffects({ tools, trustHints }: Guard, call: Call): boolean {
  const tool = findByName(tools, call.name);
  return tool !== undefined && call.error === undefined && !isReadOnly(tool, trustHints);
}

/** Why the run's signal has aborted: the caller stopped it, or `onEvent` failed. */
export function abortError({ config }: Guard): ToolLoopError {
  const cause: unknown = config.signal?.reason;
  if (cause instanceof ToolLoopError && cause.code === "callback_failed") return cause;
  return new ToolLoopError("aborted", "The run was stopped. To go on, send error.messages again.", { cause });
}

/** Waits for an option that is a function, unless the run is stopped first. A throw becomes a typed error. */
export async function callOption<T>(guard: Guard, name: string, call: () => Awaitable<T>): Promise<T> {
  const { signal } = guard.config;
  try {
    signal?.throwIfAborted();
    return await unlessAborted(call(), signal);
  } catch (error) {
    if (signal?.aborted) throw abortError(guard);
    const isFromKeepWithin = error instanceof ToolLoopError && error.code === "context_overflow";
    throw isFromKeepWithin ? error : callbackFailure(name, error);
  }
}

/** In a graph, such a function may call interrupt(). That is not a failure, and must reach LangGraph. */
export const unwrapPause = (error: unknown) =>
  error instanceof ToolLoopError && isPause(error.cause) && error.code === "callback_failed" ? error.cause : error;

/** The call as `approve` and events show it. It is a copy, so they cannot change what runs. */
export function toValidCall({ call: { id, name }, args }: Allowed): ValidCall {
  // A tool that takes one string gets it without an object around it.
  return { type: "tool_call", id, name, args: typeof args === "string" ? { input: args } : copyData(args as Fields) };
}

/** Asks the option `approve`. Gives true, or what the model is told, or undefined if a person must decide. */
export async function askApproval(guard: Guard, planned: Allowed): Promise<true | string | undefined> {
  const verdict: unknown = await callOption(guard, "approve", () => guard.approve!(toValidCall(planned), guard.config));
  if (verdict !== "interrupt") return verdict === true || MODEL_TEXTS.refused(asString(asRecord(verdict).reason));
  return undefined;
}

export const cannotPause = () =>
  invalidOptions('approve can ask for an "interrupt" only in createGraph, with a checkpointer to store the pause.');
