// Version 1 holds every request whole, as the first release wrote it.
import { type RequestSettings, type WireTool, forcesTool, hasTools, isThinking } from "../../deepseek/api-types.js";
import { ThinkTags } from "../../deepseek/think-tags.js";
import { type Fields, asArray, asRecord, asString, isRecord, tryParse } from "../../support/json.js";
import type { RecordedReply, RecordedRequest, Recording } from "./exchange.js";

const NOT_SHOWN = /\[(?:image|image_url|audio) not shown\]|\[The "\w+" part.* is not shown, .*\]/g;
const MEDIA = "[media]";

function textOf(content: unknown): string {
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : asArray(content).map(asRecord);
  return parts.map(({ type, text }) => (type === "text" ? asString(text).replace(NOT_SHOWN, MEDIA) : MEDIA)).join("\n");
}

/** True when a tool gave the same result, which the loop now sends in a fuller form. */
function isSameResult(recorded: string, received: unknown): boolean {
  const now = textOf(received);
  // Images were only named.
  if (now.includes(MEDIA) && textOf(recorded) === now) return true;
  // The result for malformed arguments did not show the place of the fault.
  if (recorded.startsWith("Error: The call was not run.")) return now.startsWith(`${recorded}\n`);
  // An MCP result of only a resource or structured content was sent as an empty list.
  if (recorded === "[]") return /^(Resource |\(no output\)$)/.test(now) || isRecord(tryParse(now));
  // Content blocks with a file or a resource among them were sent as their JSON.
  const sent = JSON.stringify(received) ?? "";
  const cutImage = recorded.includes("\n[cut: ") && /^\[.*?"type":"image","data":"([^"\n]+)/.exec(recorded)?.[1];
  if (cutImage) return sent.includes(cutImage);
  const blocks = asArray(tryParse(recorded)).map(asRecord);
  const isSent = (block: Fields) => {
    const { text, data, uri, url, fileId } = { ...block, ...asRecord(block.resource) };
    const core = text ?? data ?? uri ?? url ?? fileId;
    return typeof core === "string" && sent.includes(JSON.stringify(core).slice(1, -1));
  };
  const hasResource = blocks.some(({ type }) => /^(image|file|resource|resource_link)$/.test(asString(type)));
  return hasResource && !Array.isArray(tryParse(now)) && blocks.every(isSent);
}

function upgrade(recorded: Fields, received: Fields): RecordedRequest {
  const request = upgradeRequest(recorded, received);
  const messages = asArray(request.messages).map((message, index) => {
    const { role, content: before } = asRecord(message);
    const { content } = asRecord(asArray(received.messages)[index]);
    const isUpgraded = role === "tool" && typeof before === "string" && before !== content;
    return isUpgraded && isSameResult(before, content) ? { ...asRecord(message), content } : message;
  });
  return { ...request, messages };
}

export function readVersion1({ exchanges }: Fields): Recording {
  const isExchange = (each: unknown) => isRecord(asRecord(each).request) && isRecord(asRecord(each).reply);
  if (!Array.isArray(exchanges) || !exchanges.every(isExchange)) {
    throw new Error("an exchange lacks its request or its reply");
  }
  return {
    masked: [],
    exchanges: (exchanges as { request: Fields; reply: RecordedReply }[]).map(({ request, reply }) => ({
      size: asArray(request.messages).length,
      request: (received = request) => upgrade(request, received),
      reply,
    })),
  };
}

/**
 * A request from a recording of version 1, as the model now writes the same conversation.
 * `received` is the request that it is about to be compared with. Only what the model itself
 * adds is taken from it, so a change in the user's program is still a difference.
 */
export function upgradeRequest(recorded: RequestSettings, received: RequestSettings): Fields {
  const request = { ...recorded };
  const gainsThinking = forcesTool(recorded) && received.tool_choice === "auto" && isThinking(received);
  if (gainsThinking) {
    for (const key of ["tool_choice", "thinking", "reasoning_effort"]) request[key] = received[key];
  } else if (isRecord(recorded.thinking)) {
    request.enable_thinking ??= received.enable_thinking;
    const isSwitch = received.reasoning_effort === (isThinking(recorded) ? "high" : "none");
    if (isSwitch && !(isThinking(recorded) && recorded.reasoning_effort)) {
      request.reasoning_effort = received.reasoning_effort;
    }
  }
  if (hasTools(recorded)) request.tools = recorded.tools!.map(withRoot);
  request.messages = asArray(recorded.messages).map((message, index) =>
    upgradeMessage(asRecord(message), asRecord(asArray(received.messages)[index])),
  );
  return request;
}

function withRoot(tool: WireTool): WireTool {
  const given = tool.function;
  return given?.parameters
    ? { ...tool, function: { ...given, parameters: { ...given.parameters, type: "object" } } }
    : tool;
}

function upgradeMessage(recorded: Fields, received: Fields): Fields {
  // Text parts were joined, whatever other keys they had.
  const parts = asArray(received.content).map(asRecord);
  const isJoined = parts.length > 0 && parts.every(({ type }) => type === "text");
  if (isJoined && parts.map(({ text }) => text).join("") === recorded.content) {
    return { ...recorded, content: received.content };
  }
  if (recorded.role !== "assistant") return recorded;
  const message = { ...recorded };
  // A refusal was sent as an empty message.
  if (!recorded.content && !recorded.tool_calls) message.content = received.content;
  else if (!message.reasoning_content && recorded.content !== received.content) {
    const said = { text: "", reasoning: "" };
    const tags = new ThinkTags((type, text) => (said[type] += text));
    tags.add(asString(recorded.content));
    tags.end();
    if (said.text !== recorded.content) [message.content, message.reasoning_content] = [said.text, said.reasoning];
  }
  // Whether "" is sent follows from the model's name, and `reasoning` is a copy for Ollama.
  if (!message.reasoning_content && !received.reasoning_content) message.reasoning_content = received.reasoning_content;
  if (received.reasoning === message.reasoning_content) message.reasoning = received.reasoning;
  return message;
}
