import { type BaseMessage, RemoveMessage, type ToolCall } from "@langchain/core/messages";
import { type Command, REMOVE_ALL_MESSAGES, getConfig, isCommand } from "@langchain/langgraph";
import { type AgentMiddleware, MiddlewareError, ToolInvocationError, createMiddleware } from "langchain";
import { isPause, reasonOf } from "../errors.js";
import { toMessage } from "../messages/build.js";
import { type Round, latestRound, withCallsClosed } from "../messages/history.js";
import type { Call } from "../messages/normal.js";
import { type Fields, asRecord, stableJson } from "../support/json.js";
import { openCallLog } from "../threads/call-log.js";
import { updateOf } from "../threads/command.js";
import { storableMessage } from "../threads/storable.js";
import type { Outcome } from "../tools/call.js";
import {
  type Guard,
  type GuardOptions,
  type Planned,
  type RunConfig,
  type Tool,
  createGuard,
  isRepeatable,
  isTool,
  mayHaveEffects,
} from "../tools/guard.js";
import { errorMessage, resultMessage } from "../tools/result.js";
import { checkpointerOf, requireNodeParts, survivePoolErrors } from "../upstream.js";
import { type Attempts, CallOrder } from "./call-order.js";
import { GUARD_OPTIONS, checkOptions } from "./options.js";
import { planCalls } from "./plan-calls.js";
import { type Host, runTool } from "./run-tool.js";

/** The tool guard, the call order and the call log of our loops, for `createAgent`. List it before retry middleware. */
export function guardMiddleware<Context = Fields>(options: GuardOptions<RunConfig<Context>> = {}): AgentMiddleware {
  checkOptions(options, GUARD_OPTIONS);
  const settings = createGuard(options as GuardOptions, [], {});
  /** For each reply that came in a run which is still going: the tools that the model was offered. */
  const offered = new WeakMap<BaseMessage, Tool[]>();
  const orders = new WeakMap<BaseMessage, CallOrder>();

  return createMiddleware({
    name: "guardMiddleware",

    beforeAgent(state, runtime) {
      survivePoolErrors(checkpointerOf(runtime));
      return closeOpenCalls({ ...settings, config: runtime as RunConfig }, state.messages);
    },

    async wrapModelCall(request, handler) {
      survivePoolErrors(checkpointerOf(request.runtime));
      const reply = await handler(request);
      offered.set(reply, request.tools.filter(isTool));
      return reply;
    },

    async wrapToolCall(request, handler) {
      const { toolCall, tool, state, runtime } = request;
      requireNodeParts(runtime);
      survivePoolErrors(checkpointerOf(runtime));
      const { reply, open } = latestRound(state.messages) as Round & { reply: BaseMessage };
      const others = (offered.get(reply) ?? []).filter(({ name }) => name !== tool?.name);
      const guard: Guard = {
        ...settings,
        tools: isTool(tool) ? [tool, ...others] : others,
        config: runtime as RunConfig,
        // Middleware is not told which run it is in. The question stands for the run.
        runId: state.messages.findLast(({ type }) => type === "human")?.id,
      };
      const call = { id: toolCall.id!, name: toolCall.name, args: toolCall.args };
      const log = openCallLog(guard, reply, { isReplyNew: offered.has(reply) });
      if (!orders.has(reply)) {
        orders.set(
          reply,
          new CallOrder(reply, open, offered.has(reply) ? undefined : log, getConfig()?.maxConcurrency),
        );
      }

      return orders.get(reply)!.inTurn(guard, call, async (planned, attempts) => {
        const host = { state, log: mayHaveEffects(guard, call) ? log : undefined };
        // This also refuses a tool that only later middleware would supply: it would run unchecked.
        if (planned.kind === "refused") return runAttempt(guard, planned, host, attempts);
        const invoke = async ({ args }: ToolCall, { state, ...config }: RunConfig & Pick<Host, "state">) => {
          // Later middleware may have changed the arguments, which are then checked and approved again.
          const isSame = args === call.args || stableJson(args) === stableJson(call.args);
          const [checked] = isSame ? [planned] : (await planCalls(guard, reply, [{ ...call, args }])).flat();
          return runAttempt({ ...guard, config }, checked!, { ...host, state }, attempts);
        };
        const guarded = new Proxy(planned.tool, {
          get: (own, key) => (key === "invoke" ? invoke : Reflect.get(own, key)),
        });
        const result = await handler({ ...request, tool: guarded });
        // Later middleware may have turned these into a result, which must not be stored.
        if (attempts.failure) throw attempts.failure;
        runtime.signal?.throwIfAborted();
        return result;
      });
    },
  }) as AgentMiddleware;
}

/** Runs the call. Retry middleware may come here again, but only a read-only or idempotent tool runs again. */
async function runAttempt(guard: Guard, planned: Planned, host: Host, attempts: Attempts): Promise<Outcome> {
  if (attempts.failure) throw attempts.failure;
  if (attempts.outcome) return attempts.outcome;
  const mayRepeat = planned.kind === "refused" || isRepeatable(planned.tool, guard.trustHints);
  const thrown: unknown[] = [];
  let command: Command | undefined;
  const result = await runTool(guard, planned, {
    ...host,
    followCommand: (returned) => ((command = returned), resultMessage(guard, planned, "(a Command)")),
    shouldRethrow: (error) => isPause(error) || (thrown.push(error) > 0 && mayRepeat),
  }).catch((error: unknown) => {
    if (thrown.includes(error)) return errorMessage(guard, planned.call, reasonOf(error));
    // This is not the tool's error but the run's, such as thread_conflict.
    if (!isPause(error)) attempts.failure = error;
    throw error;
  });
  guard.config.signal?.throwIfAborted();
  const outcome = command ?? (checkpointerOf(guard.config) ? storableMessage(result) : result);
  if (!mayRepeat) attempts.outcome = outcome;
  if (thrown.length > 0) throw asHandledError(thrown[0], planned.call, result.text);
  return outcome;
}

/**
 * To other middleware, this is the tool's own error, with its class and its fields. If none of them handles it,
 * createAgent finds a ToolInvocationError as its cause, and makes `text` the result instead of ending the run.
 */
function asHandledError(error: unknown, { id, name, args }: Call, text: string): Error {
  const invocation = Object.assign(new ToolInvocationError(error, { id, name, args: asRecord(args) }), {
    message: text,
  });
  const wrapper = MiddlewareError.wrap(invocation, "guardMiddleware");
  if (!(error instanceof Error)) return invocation;
  return new Proxy(error, {
    has: (own, key) => key in own || key in wrapper,
    get: (own, key) => Reflect.get(key === "cause" || !(key in own) ? wrapper : own, key),
  });
}

/** A stop or a crash leaves calls open, and DeepSeek would refuse every later question. */
async function closeOpenCalls(guard: Guard, messages: BaseMessage[]) {
  const { reply, open } = latestRound(messages);
  const log = reply && openCallLog(guard, reply, {});
  if (!log) return undefined;
  const [found, update]: [BaseMessage[], Fields] = [[], {}];
  for (const call of open) {
    const outcome = await log.findOutcome(call, { willRun: false });
    const { messages: added = [], ...others } = isCommand(outcome) ? updateOf(outcome) : { messages: outcome };
    found.push(...[added].flat().map(toMessage));
    Object.assign(update, others);
  }
  const closed = withCallsClosed(
    found.length > 0 ? messages.toSpliced(messages.indexOf(reply) + 1, 0, ...found) : messages,
  );
  return closed === messages
    ? undefined
    : { ...update, messages: [new RemoveMessage({ id: REMOVE_ALL_MESSAGES }), ...closed] };
}
