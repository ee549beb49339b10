// Version 1 holds every request whole, as the first release wrote it.
import { upgradeRequest } from "../../protocol/upgrade-request.js";
import { type Fields, asArray, asRecord, asString, isRecord, tryParse } from "../../support/json.js";
import type { RecordedReply, Recording, Request } from "./exchange.js";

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

function upgrade(recorded: Fields, received: Fields): Request {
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
