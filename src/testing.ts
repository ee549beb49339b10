export { type MessageMatchers, messageMatchers } from "./jest/matchers.js";
export { createMessageSerializer, messageSerializer } from "./jest/serializer.js";
export { type FormatOptions, formatMessages } from "./messages/format.js";
export type { FakeRequest, Responder, ScriptedReply, Step } from "./offline/script.js";
export { type FakeDeepSeek, type FakeOptions, startFakeDeepSeek } from "./offline/server.js";
