import { type Fields, asArray, asRecord, asString, isRecord } from "../support/json.js";
import { forcesTool, hasTools, isThinking } from "./request-body.js";
import { ThinkTags } from "./think-tags.js";

/**
 * A request from a recording of version 1, as the model now writes the same conversation.
 * `received` is the request that it is about to be compared with. Only what the model itself
 * adds is taken from it, so a change in the user's program is still a difference.
 */
export function upgradeRequest(recorded: Fields, received: Fields): Fields {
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
  if (hasTools(recorded)) request.tools = asArray(recorded.tools).map(withRoot);
  request.messages = asArray(recorded.messages).map((message, index) =>
    upgradeMessage(asRecord(message), asRecord(asArray(received.messages)[index])),
  );
  return request;
}

function withRoot(tool: unknown): unknown {
  const given = asRecord(asRecord(tool).function);
  if (!isRecord(given.parameters)) return tool;
  return { ...asRecord(tool), function: { ...given, parameters: { ...given.parameters, type: "object" } } };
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
