import { CallNumbers, type FormatOptions, formatTurn } from "../messages/format.js";
import { normalizeAll } from "../messages/normal.js";
import { isLangChainMessage } from "../messages/shapes.js";

/** The part of pretty-format's plugin interface that Jest and Vitest share. */
export interface MessageSerializer {
  test(value: unknown): boolean;
  serialize(value: unknown, config: { indent: string }, indentation: string): string;
}

export function createMessageSerializer(options: FormatOptions = {}): MessageSerializer {
  // One config object is one snapshot. Its messages share numbers wherever they stand in it.
  const numbersBySnapshot = new WeakMap<object, CallNumbers>();
  return {
    test: (value) =>
      isLangChainMessage(value) ||
      (Array.isArray(value) && isLangChainMessage(value[0]) && value.every(isLangChainMessage)),
    serialize(value, config, indentation) {
      const numbers = numbersBySnapshot.get(config) ?? new CallNumbers();
      numbersBySnapshot.set(config, numbers);
      const lines = normalizeAll([value].flat()).flatMap((turn) => formatTurn(turn, numbers, options));
      // Jest prints with no indent to find the changed lines, so all of ours must come from its config.
      const body = lines.map((line) => `${indentation}${`  ${line}`.replace(/ {2}/gy, config.indent)}\n`).join("");
      return Array.isArray(value) ? `Messages [\n${body}${indentation}]` : `Message {\n${body}${indentation}}`;
    },
  };
}

export const messageSerializer = createMessageSerializer();
