// What messages and the model need of the private parts of LangChain. test/private-apis
// has a test for each. The Jest setup loads this file, so it may import only types from them.
import type { BaseMessage } from "@langchain/core/messages";
import type { Fields } from "../support/json.js";

/** What a message's constructor was given, including the fields that it does not put on the message. */
export const constructorFields = (message: object) => (message as { lc_kwargs?: Fields }).lc_kwargs;

/** Sets an id that `toJSON()` sees too. */
export function setMessageId(message: BaseMessage, id: string): void {
  message.id = message.lc_kwargs.id = id;
}

/** A shallow copy on which `setMessageId` leaves the original alone. */
export function copyMessage<M extends BaseMessage>(message: M): M {
  return Object.assign(Object.create(Object.getPrototypeOf(message)), message, { lc_kwargs: { ...message.lc_kwargs } });
}

/** The error that LangChain gives a call whose joined chunks are not a JSON object. */
export const MALFORMED_CHUNKS = "Malformed args.";

/** True for the LangSmith tracer. Its class is public, but importing it would load the LangSmith client. */
export const isTracer = (handler: { name: string }) => handler.name === "langchain_tracer";

/** True in the call options that `withStructuredOutput` makes. */
export const asksForStructuredOutput = (options: object) => "ls_structured_output_format" in options;
