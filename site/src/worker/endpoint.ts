import type { Endpoint } from "deepseek-tool-loop";
import { type FakeDeepSeek, type Responder, type ScriptedReply, startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { viewConversation } from "../../../src/display/view.js";
import { post } from "./post.ts";

let responder: Responder | undefined;
let server: FakeDeepSeek | undefined;
let waiting: ((reply: ScriptedReply) => void) | undefined;

/** From now on each request is shown to the learner, one at a time. */
export function letLearnerAnswer(): void {
  let turn: Promise<unknown> = Promise.resolve();
  responder = (request) => {
    const ask = () =>
      new Promise<ScriptedReply>((resolve) => {
        waiting = resolve;
        post({ type: "ask", request, messages: viewConversation(request.messages) });
      });
    return (turn = turn.then(ask)) as Promise<ScriptedReply>;
  };
}

export const takeReply = (reply: ScriptedReply) => waiting?.(reply);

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
