import { printable } from "../display/transcript.js";
import { reasonOf } from "../errors.js";
import { normalize } from "../messages/normal.js";
import { unwrap } from "../messages/shapes.js";
import { toWire } from "../messages/wire.js";
import { asRecord } from "../support/json.js";
import { textOf } from "../tools/content.js";

export const print = (text: string) => void process.stdout.write(`${printable(text)}\n`);

export const printJson = (value: unknown) => print(JSON.stringify(value, null, 2));

/** An artifact can hold anything: a Map, a bigint, itself. */
function asJson(value: unknown): unknown {
  try {
    return value === undefined ? undefined : JSON.parse(textOf({ value })).value;
  } catch (error) {
    return `(not written: ${reasonOf(error).split("\n")[0]})`;
  }
}

/**
 * In the API's own format, which `check` and `--messages` read. Fields that the API does not have, such as
 * `artifact`, are added to the message. `verbatim` keeps malformed arguments, which a request would not carry.
 */
export function messagesAsJson(messages: readonly unknown[], { verbatim = false } = {}): object[] {
  return messages.map((message, index) => {
    const turn = normalize(message, index);
    const { artifact, metadata, additional_kwargs: extra } = unwrap(message).fields;
    const { reasoning_content: _reasoning, tool_calls: _calls, ...others } = asRecord(extra);
    const wire = toWire(turn, true);
    turn.calls.forEach(({ args }, at) => {
      if (verbatim && typeof args === "string") wire.tool_calls![at]!.function.arguments = args;
    });
    return {
      ...wire,
      status: turn.failed ? "error" : undefined,
      artifact: asJson(artifact),
      metadata: asJson(metadata),
      ...asRecord(asJson(others)),
    };
  });
}
