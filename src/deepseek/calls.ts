import { asString, isRecord, tryParse } from "../support/json.js";
import type { CallDelta } from "./api-types.js";

export interface RawCall {
  id: string;
  name: string;
  arguments: string;
  /** Set when the arguments came as an object, in JSON that parsing has changed. */
  error?: string | undefined;
}

export function readCallDelta({ id, function: inner }: CallDelta): RawCall {
  const { name, arguments: given } = inner ?? {};
  return {
    id: typeof id === "number" ? String(id) : asString(id),
    name: asString(name),
    arguments: typeof given === "string" ? given : given == null ? "" : JSON.stringify(given),
  };
}

const isWhole = (text: string) => text.endsWith("}") && isRecord(tryParse(text));

/**
 * Joins the deltas of a reply's calls. DeepSeek sends an index with each, and id and name once.
 * Other servers send no index or one for all, repeat or renew ids, or repeat a whole call.
 * Where deltas can be read as one call or as two, they are one: a tool must not run twice.
 */
export class CallList {
  /** In the order of their indexes, whichever began first. */
  readonly calls: (RawCall & { position: number })[] = [];
  private readonly byIndex = new Map<unknown, RawCall>();

  start(call: RawCall, index?: unknown): RawCall {
    const position = typeof index === "number" ? index : (this.calls.at(-1)?.position ?? 0);
    const started = { position, ...call };
    this.calls.splice(this.calls.findLastIndex((each) => each.position <= position) + 1, 0, started);
    this.byIndex.set(index, started).set(undefined, started);
    return started;
  }

  /** Gives the call that the delta belongs to. */
  add(next: RawCall, index: unknown): RawCall | undefined {
    const named = index === undefined && next.id ? this.calls.findLast(({ id }) => id === next.id) : undefined;
    const current = named ?? this.byIndex.get(index);
    if (!current || startsAnother(current, next, index !== undefined)) {
      return next.id || next.name || next.arguments ? this.start(next, index) : undefined;
    }
    current.id ||= next.id;
    current.error ??= next.error;
    if (next.name !== current.name) current.name += next.name;
    current.arguments = restates(current, next) ? next.arguments : current.arguments + next.arguments;
    return current;
  }
}

/** The arguments come again in full, or follow a placeholder. */
const restates = ({ arguments: before }: RawCall, { arguments: now }: RawCall) =>
  now.startsWith("{") && (before === "{}" || (before === now && isWhole(now)));

function startsAnother(current: RawCall, next: RawCall, hasIndex: boolean): boolean {
  if (next.name === "" || current.name === "") return false;
  const hasNewId = next.id !== "" && current.id !== "" && next.id !== current.id;
  if (next.name !== current.name) return hasNewId || current.arguments !== "";
  if (hasNewId) return !hasIndex || (/^({|$)/.test(next.arguments) && isWhole(current.arguments));
  if (hasIndex && next.id !== "") return false;
  return next.arguments.startsWith("{") && isWhole(current.arguments) && !restates(current, next);
}
