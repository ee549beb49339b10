import { type FormatOptions, Formatter } from "../messages/format.js";
import { type Turn, normalize } from "../messages/normal.js";
import { isLangChainMessage } from "../messages/shapes.js";
import { isError, kindOf } from "../support/kinds.js";
import { isMessageCopy, linesOfCopy } from "./property-matchers.js";

interface Config {
  indent: string;
  escapeString?: boolean;
}

/** The part of pretty-format's plugin interface that Jest and Vitest share. */
export interface MessageSerializer {
  test(value: unknown): boolean;
  serialize(
    value: unknown,
    config: Config,
    indentation: string,
    depth?: number,
    refs?: unknown[],
    printer?: (value: unknown, config: never, indentation: string, depth: number, refs: unknown[]) => string,
  ): string;
}

const isMessage = (value: unknown) => isLangChainMessage(value) || isMessageCopy(value);

/** What Jest prints of a value that has no parts, without its quotes or brackets. */
function textOf(value: unknown): string {
  if (typeof value === "string" || typeof value === "number" || typeof value === "bigint") return String(value);
  if (isError(value)) return Error.prototype.toString.call(value);
  return kindOf(value) === "Date" ? ((value as Date).toJSON() ?? "") : "";
}

export function createMessageSerializer(options: FormatOptions = {}): MessageSerializer {
  // One config object is one snapshot. Its messages share numbers wherever they stand in it.
  const formatters = new WeakMap<object, Formatter>();
  const masks = new Formatter(options).masks;
  return {
    test(value) {
      // A run's `answer` repeats what its messages say, so a mask has to reach it too.
      const text = textOf(value);
      if (text) return masks.replace(text, () => "") !== text;
      return isMessage(value) || (Array.isArray(value) && isMessage(value[0]) && value.every(isMessage));
    },
    serialize(value, config, indentation, depth = 0, refs = [], printer = String) {
      const formatter = formatters.get(config) ?? new Formatter(options);
      formatters.set(config, formatter);
      if (textOf(value)) {
        const text = String(formatter.hide(typeof value === "number" ? value : textOf(value)));
        if (typeof value === "object") return isError(value) ? `[${text}]` : text;
        return `"${config.escapeString ? text.replace(/["\\]/g, "\\$&") : text}"`;
      }
      const format = (turn: Turn) => formatter.lines(turn);
      const print = (matcher: unknown) => printer(matcher, config as never, "", depth, refs);
      const lines = [value]
        .flat()
        .flatMap((message, index) =>
          !isLangChainMessage(message) && isMessageCopy(message)
            ? linesOfCopy(message, format, print)
            : format(normalize(message, index)),
        );
      // Jest prints with no indent to find the changed lines, so all of ours must come from its config.
      const body = lines.map((line) => `${indentation}${`  ${line}`.replace(/ {2}/gy, config.indent)}\n`).join("");
      return Array.isArray(value) ? `Messages [\n${body}${indentation}]` : `Message {\n${body}${indentation}}`;
    },
  };
}

export const messageSerializer = /* @__PURE__ */ createMessageSerializer();
