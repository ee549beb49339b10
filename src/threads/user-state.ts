import {
  getInteropZodObjectShape,
  interopParseAsync,
  isInteropZodObject,
  isInteropZodSchema,
} from "@langchain/core/utils/types";
import {
  type BaseChannel,
  Overwrite,
  type StateDefinitionInit,
  StateGraph,
  StateSchema,
  getSchemaDefaultGetter,
} from "@langchain/langgraph";
import { schemaMetaRegistry } from "@langchain/langgraph/zod";
import { invalidOptions, reasonOf } from "../errors.js";
import { type Fields, asRecord, copyData } from "../support/json.js";
import { findStrippedKey } from "../tools/stray-keys.js";
import { storableState } from "./storable.js";

/** The user's own state keys, from the option `stateSchema`. */
export interface UserState {
  channels: Record<string, BaseChannel>;
  /** The update as the schema reads it. Throws if a value is wrong, or holds a key that the schema would strip. */
  check(update: Fields, isStored: boolean): Promise<Fields>;
}

// `refused` is a channel of version 1 threads.
const RESERVED = ["rounds", "plan", "alone", "refused", "output", "model", "approve", "tools", "finish"];

function channelsOf(schema: StateDefinitionInit): UserState["channels"] {
  try {
    const { messages: _ours, ...channels } = new StateGraph(schema as never).channels;
    return channels;
  } catch (cause) {
    throw invalidOptions(
      `stateSchema must be a StateSchema, a zod object or an Annotation.Root: ${reasonOf(cause)}`,
      cause,
    );
  }
}

/** LangGraph computes a schema's default once, and gives that one object to every thread. */
function useFreshDefaults(channel: BaseChannel, schema: unknown): void {
  if (!getSchemaDefaultGetter(schema)) return;
  const restore = channel.fromCheckpoint.bind(channel);
  // A default that is not a function, as in `.default({ items: [] })`, has to be copied too.
  const fresh = () => copyData(getSchemaDefaultGetter(schema)!());
  channel.fromCheckpoint = (stored) => restore(stored === undefined ? fresh() : stored);
}

export function readStateSchema(schema: StateDefinitionInit): UserState {
  const channels = channelsOf(schema);
  const taken = RESERVED.find((key) => key in channels);
  if (taken) throw invalidOptions(`The graph itself uses the name "${taken}". Rename that key of stateSchema.`);

  // For each key, the schema of an update, which for a key with a reducer is not that of its value.
  const forUpdates = new Map<string, unknown>();
  for (const [key, field] of Object.entries(StateSchema.isInstance(schema) ? schema.fields : {})) {
    const { inputSchema, valueSchema, schema: untrackedSchema } = field as Fields;
    forUpdates.set(key, inputSchema ?? field);
    if (key in channels) useFreshDefaults(channels[key]!, valueSchema ?? untrackedSchema ?? field);
  }
  for (const [key, field] of Object.entries(isInteropZodObject(schema) ? getInteropZodObjectShape(schema) : {})) {
    const meta = schemaMetaRegistry.get(field);
    forUpdates.set(key, meta?.reducer?.schema ?? field);
    if (key in channels && !meta?.default && !meta?.reducer) useFreshDefaults(channels[key]!, field);
  }

  async function read(key: string, value: unknown): Promise<unknown> {
    const field = forUpdates.get(key);
    if (!isInteropZodSchema(field) || Overwrite.isInstance(value)) {
      return StateSchema.isInstance(schema) ? asRecord(await schema.validateInput({ [key]: value }))[key] : value;
    }
    const parsed: unknown = await interopParseAsync(field, value).catch((cause: unknown) => {
      throw new Error(`The value of "${key}" is wrong`, { cause });
    });
    const stray = await findStrippedKey(field, value, parsed);
    if (stray) throw new Error(`In "${key}": ${stray}`);
    return parsed;
  }

  return {
    channels,
    async check(update, isStored) {
      const checked: Fields = {};
      for (const [key, given] of Object.entries(update)) {
        const value = await read(key, given);
        checked[key] = isStored ? storableState(value) : value;
      }
      return checked;
    },
  };
}
