import type { ChatModelStreamEvent } from "@langchain/core/language_models/event";
import { type AIMessage, AIMessageChunk, type ContentBlock } from "@langchain/core/messages";
import { ChatGenerationChunk } from "@langchain/core/outputs";
import { callFields } from "../messages/build.js";
import { normalize } from "../messages/normal.js";
import { onAbort } from "../support/abort.js";
import { setMessageId } from "../upstream.js";
import type { Token } from "./reply.js";

/** A reply as it streams: its tokens, then the finished message. */
export type ReplyPiece = Token | AIMessage;

// LangChain's cost is per chunk, so a reader that has fallen this far behind gets the rest joined.
const LONGEST_BACKLOG = 16;

/** Turns tokens that are pushed into tokens to pull. Leaving the loop early stops the request. */
export async function* pullPieces(
  signal: AbortSignal | undefined,
  run: (push: (token: Token) => void, signal: AbortSignal) => Promise<AIMessage>,
): AsyncGenerator<ReplyPiece[]> {
  const controller = new AbortController();
  const stopListening = onAbort(signal, () => controller.abort(signal?.reason));
  const queue: ReplyPiece[] = [];
  let wake: (() => void) | undefined;
  let settled = false;
  const push = (piece: ReplyPiece) => {
    const last = queue.length >= LONGEST_BACKLOG ? queue.at(-1) : undefined;
    if (piece.type !== "ai" && last?.type === piece.type) last.text += piece.text;
    else queue.push(piece.type === "ai" ? piece : { ...piece });
    wake?.();
  };
  const running = run(push, controller.signal).then(push);
  void running.catch(() => {}).finally(() => ((settled = true), wake?.()));
  try {
    for (;;) {
      if (queue.length > 0) yield queue.splice(0);
      else if (settled) return await running;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    stopListening();
    if (!settled) controller.abort();
  }
}

export function tokenChunk({ type, text }: Token, id: string): AIMessageChunk {
  // The constructor is several times faster on a string than on fields.
  const chunk = new AIMessageChunk(type === "text" ? text : "");
  setMessageId(chunk, id);
  if (type === "reasoning") chunk.additional_kwargs.reasoning_content = text;
  chunk.response_metadata.model_provider = "deepseek";
  return chunk;
}

/** What a reply holds besides the reasoning, which has come as tokens. */
function extrasOf({ additional_kwargs: { reasoning_content: _reasoning, ...extras } }: AIMessage) {
  return extras;
}

/** Calls appear only here, once they are known to be whole: joined chunks complete cut JSON. */
export function lastChunk(message: AIMessage): AIMessageChunk {
  return new AIMessageChunk({
    id: message.id,
    content: "",
    additional_kwargs: extrasOf(message),
    response_metadata: message.response_metadata,
    usage_metadata: message.usage_metadata,
    // Unusable arguments are a string, so they go in quotes, and LangChain cannot "repair" them.
    tool_call_chunks: normalize(message).calls.map(({ id, name, args }, index) => ({
      type: "tool_call_chunk",
      index,
      id,
      name,
      args: JSON.stringify(args),
    })),
  });
}

/**
 * LangChain joins every chunk to the ones before it to learn the reply, which is most of the cost
 * of streaming. We have the reply already, so joining these just picks it from the last one.
 */
export class JoinedChunk extends ChatGenerationChunk {
  constructor(
    fields: { message: AIMessageChunk; text: string },
    readonly whole?: AIMessage,
  ) {
    super(fields);
  }

  override concat(next: JoinedChunk): ChatGenerationChunk {
    if (!next.whole) return this;
    return new ChatGenerationChunk({ message: next.whole as AIMessageChunk, text: next.whole.content as string });
  }
}

/** The same pieces in the protocol of `streamEvents` v3. */
export async function* toStreamEvents(
  pieces: AsyncIterable<ReplyPiece[]>,
  id: string,
): AsyncGenerator<ChatModelStreamEvent> {
  const block = (type: Token["type"], text: string) => ({ type, [type]: text }) as ContentBlock;
  let index = 0;
  let open: Token | undefined;
  yield { event: "message-start", id };
  for await (const batch of pieces) {
    for (const piece of batch) {
      if (open && open.type !== piece.type) {
        yield { event: "content-block-finish", index: index++, content: block(open.type, open.text) };
        open = undefined;
      }
      if (piece.type === "ai") return yield* closingEvents(piece, index);
      const { type, text } = piece;
      if (!open) yield { event: "content-block-start", index, content: block(type, "") };
      open = { type, text: (open?.text ?? "") + text };
      const delta =
        type === "text"
          ? ({ type: "text-delta", text } as const)
          : ({ type: "reasoning-delta", reasoning: text } as const);
      yield { event: "content-block-delta", index, delta };
    }
  }
}

function* closingEvents(message: AIMessage, index: number): Generator<ChatModelStreamEvent> {
  const { tool_calls: valid, invalid_tool_calls: invalid } = callFields(normalize(message).calls);
  for (const content of [...valid, ...invalid]) {
    const { id, name } = content;
    yield { event: "content-block-start", index, content: { type: "tool_call_chunk", id, name, args: "" } };
    yield { event: "content-block-finish", index: index++, content };
  }
  const usage = message.usage_metadata;
  // This protocol has no additional_kwargs.
  const responseMetadata = { ...extrasOf(message), ...message.response_metadata };
  if (usage) yield { event: "usage", usage };
  const asks = valid.length + invalid.length > 0;
  yield {
    event: "message-finish",
    reason: asks ? "tool_use" : "stop",
    finishReason: asks ? "tool_calls" : "stop",
    usage,
    responseMetadata,
  };
}
