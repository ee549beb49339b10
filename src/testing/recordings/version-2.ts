// Version 2 holds each message once. A conversation is a list of entries, and each reply in it
// answers a request of all the messages above it. docs/testing.md describes the entries.
import { type Fields, asArray, asRecord, isRecord } from "../../support/json.js";
import type { ScriptedReply } from "../fake-server/script.js";
import { type Masked, Masks, type Replacer, numbering, takeOut } from "../snapshots/mask.js";
import type { RecordedExchange, RecordedReply, Recording, StoredExchange } from "./exchange.js";
import { PieceReader, meaningOf, readArguments, replaceInReply, settingsOf } from "./matching.js";

const MAX_MESSAGES = 1_000_000;

/** The message that a reply adds to its conversation. Stored files rely on this, so it must not change. */
function messageOf({ text, reasoning, calls, serverToolCalls }: ScriptedReply): Fields {
  return meaningOf({
    role: "assistant",
    content: text,
    reasoning_content: reasoning,
    server_tool_calls: serverToolCalls,
    tool_calls: calls?.map(({ id, name, args }) => ({
      id,
      type: "function",
      function: { name, arguments: isRecord(args) ? args : {} },
    })),
  });
}

export function readVersion2({ conversations, masked, testFile }: Fields): Recording {
  if (!Array.isArray(conversations)) throw new Error("it has no conversations");
  const exchanges: StoredExchange[] = [];
  const histories: unknown[][] = [];
  let latestSettings: Fields = {};

  for (const [number, conversation] of conversations.entries()) {
    const history: unknown[] = [];
    const bad = (why: string) => new Error(`conversations[${number}] ${why}`);
    if (!Array.isArray(conversation)) throw bad("is not a list of entries");
    for (const entry of conversation) {
      const { role, settings, repeat, reply } = asRecord(entry);
      if (role !== undefined) history.push(entry);
      else if (isRecord(settings)) latestSettings = settings;
      else if (isRecord(repeat)) {
        const { conversation: source, first, count } = repeat as Record<string, number>;
        const messages = histories[source!]?.slice(first, first! + count!);
        if (!messages || messages.length !== count) throw bad("repeats messages that no earlier conversation has");
        if (history.length + count > MAX_MESSAGES) throw bad(`has more than ${MAX_MESSAGES} messages`);
        for (const message of messages) history.push(message);
      } else if (isRecord(reply) && Array.isArray(reply.calls ?? [])) {
        const [own, size] = [latestSettings, history.length];
        exchanges.push({ size, reply, request: () => ({ ...own, messages: history.slice(0, size) }) });
        if (!("error" in reply)) history.push(messageOf(reply));
      } else throw bad('has an entry with none of "role", "reply", "settings" and "repeat"');
    }
    histories.push(history);
  }
  return { exchanges, masked: asArray(masked).map(String), ...(typeof testFile === "string" && { testFile }) };
}

interface Conversation {
  /** The shape of each message so far, which is the same for equal messages. */
  history: number[];
  turns: { settings: Fields; added: ({ message: Fields } | { repeat: Place })[]; reply: RecordedReply }[];
}
type Place = { conversation: number; first: number; count: number };

/** Sorts exchanges into conversations. A request that continues none starts a new one, from parts of the others. */
function intoConversations(exchanges: Required<RecordedExchange>[]): Conversation[] {
  const reader = new PieceReader(new Masks());
  const conversations: Conversation[] = [];
  const latestPlaces = new Map<number, Omit<Place, "count">>();

  for (const { request, reply: given } of exchanges) {
    const pieces = reader.request(request).slice(1);
    const isStart = ({ history }: Conversation) =>
      history.at(-1) === pieces[history.length - 1]?.shape && history.every((shape, at) => shape === pieces[at]!.shape);
    let number = conversations.findLastIndex(isStart);
    const isNew = number < 0;
    if (isNew) number = conversations.push({ history: [], turns: [] }) - 1;
    const { history, turns } = conversations[number]!;

    const added: Conversation["turns"][number]["added"] = [];
    const start = history.length;
    for (let at = start; at < pieces.length;) {
      const place = isNew ? latestPlaces.get(pieces[at]!.shape) : undefined;
      const source = place ? conversations[place.conversation]!.history : [];
      let count = 0;
      while (place && at + count < pieces.length && source[place.first + count] === pieces[at + count]!.shape) count++;
      added.push(place ? { repeat: { ...place, count } } : { message: pieces[at]!.meaning });
      at += count || 1;
    }

    const calls =
      "calls" in given && given.calls?.map((call) => ({ ...call, args: readArguments(call.args) as Fields }));
    const reply = calls ? { ...given, calls } : given;
    if (!("error" in reply)) pieces.push(reader.piece(messageOf(reply)));
    for (const { shape } of pieces.slice(start)) {
      latestPlaces.set(shape, { conversation: number, first: history.push(shape) - 1 });
    }
    turns.push({ settings: settingsOf(request), added, reply });
  }
  return conversations;
}

/** The `conversations` of a file. Each masked value that the model did not bring up is a placeholder in them. */
export function writeConversations(exchanges: Required<RecordedExchange>[], masks: Masks): Fields[][] {
  const placeholder = numbering();
  // A server may use UUIDs as call ids. They are its own, and join each result to its call.
  // The values that the model brings up join them, so that a replay can check a result that repeats one.
  const plain = new Set(exchanges.flatMap(({ reply }) => ("calls" in reply && reply.calls) || []).map(({ id }) => id));
  /** For each message of each conversation, the values that are placeholders in it. */
  const hidden: Masked[][][] = [];
  let latestSettings: string | undefined;

  return intoConversations(exchanges).map(({ turns }) => {
    const entries: Fields[] = [];
    const history: Masked[][] = [];
    const known = new Map<string, Masked>();
    const hiding =
      (values: Masked[], hides = ({ value }: Masked) => !plain.has(value)): Replacer =>
      (masked) =>
        hides(masked) ? (values.push(masked), placeholder(masked)) : masked.value;
    const add = (values: Masked[]) => {
      history.push(values);
      for (const masked of values) known.set(masked.value, masked);
    };

    for (const turn of turns) {
      const inSettings: Masked[] = [];
      const settings = masks.replaceIn(turn.settings, hiding(inSettings));
      for (const masked of inSettings) known.set(masked.value, masked);
      if (latestSettings !== (latestSettings = JSON.stringify(settings))) entries.push({ settings });
      for (const item of turn.added) {
        if ("repeat" in item) {
          const { conversation, first, count } = item.repeat;
          hidden[conversation]!.slice(first, first + count).forEach(add);
          entries.push(item);
        } else {
          const values: Masked[] = [];
          const seen = [...known.values(), ...takeOut(item.message, masks).values];
          const wider = masks.knowing(seen, { inReply: item.message.role === "assistant" });
          entries.push({ role: null, ...wider.replaceIn(item.message, hiding(values)) });
          add(values);
        }
      }
      // A value that the model itself brought up stays, since a replay has nothing to put in its place.
      const repeated: Masked[] = [];
      const isRepeated = ({ kind, value }: Masked) => {
        if (!known.has(value) && kind !== "time") plain.add(value);
        return known.has(value);
      };
      const wider = masks.knowing(known.values(), { inReply: true });
      entries.push({ reply: replaceInReply(turn.reply, wider, hiding(repeated, isRepeated)) });
      if (!("error" in turn.reply)) add(repeated);
    }
    hidden.push(history);
    return entries;
  });
}
