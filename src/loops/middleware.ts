import type { BaseMessage, ToolCall } from "@langchain/core/messages";
import { GraphInterrupt } from "@langchain/langgraph";
import { type AgentMiddleware, ToolInvocationError, createMiddleware } from "langchain";
import { reasonOf } from "../errors.js";
import { latestRound } from "../messages/history.js";
import { type Call, normalize } from "../messages/normal.js";
import { sleep } from "../support/abort.js";
import { type Fields, stableJson } from "../support/json.js";
import { startOnce } from "../threads/call-log.js";
import { storableMessage } from "../threads/storable.js";
import { type Tool, isTool, pauseOr } from "../tools/guard.js";
import { failure, toResult } from "../tools/result.js";
import { checkpointerOf, isPause } from "../upstream.js";
import { type Guard, createGuard } from "./create-run.js";
import { GUARD_OPTIONS, type GuardOptions, type RunConfig, checkOptions } from "./options.js";
import { type Allowed, type Planned, planCalls } from "./plan-calls.js";
import { type Host, runTool } from "./run-tool.js";

/** The tool guard and the call order of our loops, for `createAgent`. List it before retry middleware. */
export function guardMiddleware<Context = Fields>(options: GuardOptions<Context> = {}): AgentMiddleware {
  checkOptions(options, GUARD_OPTIONS);
  const settings = createGuard(options as GuardOptions, [], {});
  const offered = new WeakMap<BaseMessage, Tool[]>();

  return createMiddleware({
    name: "guardMiddleware",

    async wrapModelCall(request, handler) {
      const reply = await handler(request);
      offered.set(reply, request.tools.filter(isTool));
      return reply;
    },

    wrapToolCall(request, handler) {
      const { toolCall, tool, state, runtime } = request;
      const reply = latestRound(state.messages).reply!;
      const others = (offered.get(reply) ?? []).filter(({ name }) => name !== tool?.name);
      const guard = {
        ...settings,
        tools: isTool(tool) ? [tool, ...others] : others,
        config: runtime as RunConfig,
      };
      const call = { id: toolCall.id!, name: toolCall.name, args: toolCall.args };

      return inTurn(guard, reply, call, (planned) =>
        startOnce(guard, reply, planned, async (claimed) => {
          // Also for a tool that later middleware would supply: it would run unchecked.
          if ("refusal" in claimed) return runTool(guard, claimed, { state });
          const thrown = new Set<unknown>();
          try {
            return await handler({ ...request, tool: guardedTool(guard, reply, claimed, thrown) });
          } catch (error) {
            // Thrown on, so that retry middleware sees it wherever it stands. createAgent makes its message the result.
            if (isPause(error) || !thrown.has(error)) throw error;
            const message = failure(guard, call, reasonOf(error)).text;
            throw Object.assign(new ToolInvocationError(error, toolCall), { message });
          }
        }),
      );
    },
  }) as AgentMiddleware;
}

/** What later middleware and createAgent see in place of the tool. It adds what the tool throws to `thrown`. */
function guardedTool(guard: Guard, reply: BaseMessage, planned: Allowed, thrown: Set<unknown>): Tool {
  async function invoke({ args }: ToolCall, { state, ...config }: RunConfig & Pick<Host, "state">) {
    // Later middleware may have changed the arguments, which are then checked and approved anew.
    const isSame = args === planned.call.args || stableJson(args) === stableJson(planned.call.args);
    const changed = { id: planned.call.id, name: planned.tool.name, args };
    const [checked] = isSame ? [planned] : (await planCalls(guard, reply, [changed])).flat();
    let command: object | undefined;
    const result = await runTool({ ...guard, config }, checked!, {
      state,
      letsThrough: (error) => Boolean(thrown.add(error)),
      follow: async (returned) => ((command = returned), toResult(guard, planned, "(a Command)")),
    });
    return command ?? (checkpointerOf(config) ? storableMessage(result) : result);
  }
  return new Proxy(planned.tool, { get: (tool, key) => (key === "invoke" ? invoke : Reflect.get(tool, key)) });
}

// createAgent starts all calls of a reply at once. Here they wait, are planned together, and go a batch at a time.

interface Waiting {
  call: Call;
  guard: Guard;
  /** Lets the call go, and settles as it does. */
  start(planned: Planned): Promise<unknown>;
  cancel(error: unknown): void;
}

const queues = new WeakMap<BaseMessage, { waiting: Waiting[]; done: Promise<void> }>();

/** Runs `work` when it is this call's turn. It runs in the caller's async context, by which interrupt() finds its task. */
export function inTurn<T>(
  guard: Guard,
  reply: BaseMessage,
  call: Call,
  work: (planned: Planned) => Promise<T>,
): Promise<T> {
  const queue = queues.get(reply) ?? { waiting: [], done: Promise.resolve() };
  queues.set(reply, queue);
  const running: Promise<T> = new Promise<Planned>((resolve, cancel) => {
    queue.waiting.push({ call, guard, cancel, start: (planned) => (resolve(planned), running) });
  }).then(work);
  // The other calls arrive before a timer can fire. After a resume, those that had finished never do.
  if (queue.waiting.length === 1)
    queue.done = queue.done.then(() => sleep(0)).then(() => release(reply, queue.waiting.splice(0)));
  return running;
}

async function release(reply: BaseMessage, waiting: Waiting[]): Promise<void> {
  const byId = new Map(waiting.map((each) => [each.call.id, each]));
  const inOrder = new Set([...normalize(reply).calls.flatMap(({ id }) => byId.get(id) ?? []), ...waiting]);
  const guard = { ...waiting[0]!.guard, tools: [...new Set(waiting.flatMap((each) => each.guard.tools))] };
  try {
    for (const batch of await planCalls(
      guard,
      reply,
      [...inOrder].map(({ call }) => call),
    )) {
      const ended = await Promise.allSettled(batch.map((planned) => byId.get(planned.call.id)!.start(planned)));
      // A pause with no question of its own holds the later calls back until the resume.
      if (ended.some((each) => each.status === "rejected" && isPause(each.reason))) throw new GraphInterrupt([]);
    }
  } catch (error) {
    for (const each of waiting) each.cancel(pauseOr(error));
  }
}
