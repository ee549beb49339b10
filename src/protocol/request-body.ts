import { type Fields, asArray, asRecord, asString } from "../support/json.js";

export const isThinking = (body: Fields) =>
  asRecord(body.thinking).type !== "disabled" && body.reasoning_effort !== "none";

export const forcesTool = ({ tool_choice: choice }: Fields) => choice != null && choice !== "auto" && choice !== "none";

export const toolNames = (body: Fields) =>
  asArray(body.tools).map((tool) => asString(asRecord(asRecord(tool).function).name));
