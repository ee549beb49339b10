import type { BaseMessage, ToolCall } from "@langchain/core/messages";
import { type AgentMiddleware, ToolInvocationError, createMiddleware } from "langchain";
import { reasonOf } from "../../errors.js";
import { checkpointerOf } from "../../private-apis/threads.js";
import { isPause } from "../../private-apis/tools.js";
import { GUARD_OPTIONS, checkOptions } from "../../steps/check-options.js";
import { type Guard, createGuard } from "../../steps/create-run.js";
import { latestRound } from "../../steps/history.js";
import type { GuardOptions, RunConfig } from "../../steps/options.js";
import { type Allowed, planCalls } from "../../steps/plan-calls.js";
import { type Host, runTool } from "../../steps/run-tool.js";
import { failure, toResult } from "../../steps/tool-result.js";
import { type Tool, isTool } from "../../steps/tools.js";
import { type Fields, stableJson } from "../../support/json.js";
import { startOnce } from "../graph/start-once.js";
import { storableMessage } from "../graph/storable.js";
import { inTurn } from "./turns.js";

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
