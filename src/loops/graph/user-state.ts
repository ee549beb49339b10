import {
  type InteropZodObject,
  getInteropZodObjectShape,
  interopParseAsync,
  isInteropZodObject,
} from "@langchain/core/utils/types";
import { type BaseChannel, Overwrite, type StateDefinitionInit, StateGraph, StateSchema } from "@langchain/langgraph";
import { schemaMetaRegistry } from "@langchain/langgraph/zod";
import { ToolLoopError, reasonOf } from "../../errors.js";
import { kindOf } from "../../steps/text.js";
import { type Fields, asRecord } from "../../support/json.js";
import { storable } from "./storable.js";

/** The user's own state keys, from the option `stateSchema`. */
export interface UserState {
  channels: Record<string, BaseChannel>;
  /** The update as the schema reads it, in a form that a thread can hold. Throws if a value is wrong. */
  check(update: Fields): Promise<Fields>;
}

// `refused` is a channel of version 1 threads.
const RESERVED = ["rounds", "plan", "alone", "refused", "output", "model", "approve", "tools", "finish"];

// Outside a message, a checkpointer keeps these as they are.
const isKept = (value: unknown) =>
  /^(Map|Set|RegExp|Uint8Array)$/.test(kindOf(value)) ||
  asRecord(value).lc_serializable === true ||
  Overwrite.isInstance(value);

export function readStateSchema(schema: StateDefinitionInit): UserState {
  let all: UserState["channels"];
  try {
    all = new StateGraph(schema as never).channels;
  } catch (cause) {
    const message = `stateSchema must be a StateSchema, a zod object or an Annotation.Root: ${reasonOf(cause)}`;
    throw new ToolLoopError("invalid_options", message, { cause });
  }
  const { messages: _ours, ...channels } = all;
  // LangGraph leaves the defaults of a plain zod object out of its channels.
  for (const [key, field] of Object.entries(isInteropZodObject(schema) ? getInteropZodObjectShape(schema) : {})) {
    if (schemaMetaRegistry.has(field) || !(key in channels)) continue;
    Object.assign(channels, new StateSchema({ [key]: field as never }).getChannels());
  }
  const taken = RESERVED.find((key) => key in channels);
  if (taken)
    throw new ToolLoopError(
      "invalid_options",
      `The graph itself uses the name "${taken}". Rename that key of stateSchema.`,
    );

  async function parse(update: Fields): Promise<unknown> {
    if (StateSchema.isInstance(schema)) return schema.validateInput(update);
    if (!isInteropZodObject(schema)) return update;
    const forUpdates = { withReducerSchema: true, asPartial: true };
    return interopParseAsync(
      schemaMetaRegistry.getExtendedChannelSchemas(schema as InteropZodObject, forUpdates),
      update,
    );
  }
  return {
    channels,
    async check(update) {
      const parsed = asRecord(await parse(update));
      // Only the given keys: a default would overwrite what the thread holds.
      return Object.fromEntries(Object.keys(update).map((key) => [key, storable(parsed[key], isKept)]));
    },
  };
}
