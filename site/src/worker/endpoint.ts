import type { Endpoint } from "deepseek-tool-loop";
import { type FakeDeepSeek, type Responder, type ScriptedReply, startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { type MessageView, viewConversation } from "../../../src/display/view.js";
import { isJson } from "../is-json.ts";
import { post } from "./post.ts";

let responder: Responder | undefined;
let server: FakeDeepSeek | undefined;
let waiting: ((reply: ScriptedReply) => void) | undefined;

let callsWritten = 0;
/** By a call's id, arguments that the learner wrote and that are not JSON. A request holds {} in their place. */
const brokenArguments = new Map<string, string>();

/** A conversation, with each broken call as the learner wrote it. */
export function viewAsWritten(messages: readonly unknown[]): MessageView[] {
  const views = viewConversation(messages);
  for (const call of views.flatMap(({ calls }) => calls)) {
    const written = brokenArguments.get(call.id);
    if (written !== undefined) Object.assign(call, { code: `${call.name}(${written})`, usable: false });
  }
  return views;
}

/** A request has no field for a failure. A model knows one by its first word. */
function viewRequest(messages: readonly unknown[]): MessageView[] {
  const views = viewAsWritten(messages);
  for (const { result, text } of views) if (result && text.startsWith("Error:")) result.failed = true;
  return views;
}

/** From now on each request is shown to the learner, one at a time. */
export function letLearnerAnswer(): void {
  let turn: Promise<unknown> = Promise.resolve();
  responder = (request) => {
    const ask = () =>
      new Promise<ScriptedReply>((resolve) => {
        waiting = resolve;
        post({ type: "ask", request, messages: viewRequest(request.messages) });
      });
    return (turn = turn.then(ask)) as Promise<ScriptedReply>;
  };
}

export function takeReply(reply: ScriptedReply): void {
  const calls = reply.calls?.map((call) => ({ ...call, id: `call_${++callsWritten}` }));
  for (const { id, args } of calls ?? [])
    if (typeof args === "string" && args.trim() && !isJson(args)) brokenArguments.set(id, args);
  waiting?.({ ...reply, calls });
}

export async function openEndpoint(): Promise<Endpoint> {
  server ??= await startFakeDeepSeek({ script: responder });
  // The stock client guards a key against a browser. There is no key here.
  const configuration = { ...server.settings.configuration, dangerouslyAllowBrowser: true };
  return { live: false, settings: { ...server.settings, configuration }, close: () => Promise.resolve() };
}

/** The worker's `fetch`, so that lesson 2 can make a request by hand. */
export const fetchInProcess: typeof fetch = (input, init) => {
  const url = input instanceof Request ? input.url : String(input);
  if (server && url.startsWith(`${server.url}/`)) return server.fetch(input, init);
  return Promise.reject(new TypeError("This page makes no network request. Use the address from openEndpoint()."));
};
