import { type ToolCall, ToolMessage } from "@langchain/core/messages";
import type { ToolRunnableConfig } from "@langchain/core/tools";
import { errorResult } from "../messages/build.js";
import type { Call } from "../messages/normal.js";
import { ToolLoopError, requireCount } from "../errors.js";
import { copyJson } from "../support/json.js";
import { type Outcome, guardTool } from "../tools/guard.js";
import { requireToolNames } from "../protocol/tool-names.js";
import { type PlannedCall, REFUSAL, inBatches, planCall } from "../tools/plan.js";
import { isTool } from "../tools/wrap.js";
import type { Approve, LoopOptions } from "./options.js";
import type { Run } from "./run.js";

export interface GuardedTool<Output> {
  name: string;
  /** Never throws, but to pause a graph. */
  invoke(call: ToolCall, config?: ToolRunnableConfig): Promise<Output>;
}

/** The tools as both loops see them. Each loop does its own dispatch. */
export class Toolbox<Output> {
  readonly tools: Map<string, GuardedTool<Output>>;
  private readonly originals: LoopOptions["tools"];

  constructor(
    { tools, toolTimeout = 120_000, maxResultLength = 100_000 }: LoopOptions,
    loop: {
      runOf: (config?: ToolRunnableConfig) => Run;
      toOutput: (outcome: Outcome, call: ToolCall, config?: ToolRunnableConfig) => Output;
    },
  ) {
    requireCount("toolTimeout", toolTimeout, 1);
    requireCount("maxResultLength", maxResultLength, 100);
    if (!Array.isArray(tools) || !tools.every(isTool)) {
      throw new ToolLoopError(
        "invalid_tools",
        "tools must be an array of tools made with tool() from @langchain/core/tools.",
      );
    }
    this.originals = tools;
    requireToolNames(this.originals.map((tool) => tool.name));

    const guards = new Map(
      this.originals.map((tool) => [tool.name, guardTool(tool, { toolTimeout, maxResultLength })]),
    );
    guards.set(REFUSAL, ({ id, args }) =>
      Promise.resolve({ result: errorResult({ id, name: args.name }, args.reason) }),
    );
    this.tools = new Map();
    for (const [name, guarded] of guards) {
      const invoke: GuardedTool<Output>["invoke"] = async (call, config) => {
        const { signal, emit } = loop.runOf(config);
        const outcome = await guarded(call, signal ? { ...config, signal } : config);
        const output = loop.toOutput(outcome, call, config);
        const message = ToolMessage.isInstance(output) ? output : !outcome.pause && outcome.result;
        if (message) emit?.({ type: "message", message });
        return output;
      };
      this.tools.set(name, { name, invoke });
    }
  }

  /** The calls that would run and are not read-only. */
  needingApproval(calls: readonly Call[]): PlannedCall[] {
    return calls
      .map((call) => planCall(call, this.originals, []))
      .flatMap(({ call, harmless }) => (harmless ? [] : call));
  }

  /** Asks about each such call in turn. Returns the ids of those that did not get a plain `true`. */
  async findRefused(calls: readonly Call[], approve: Approve | undefined): Promise<string[]> {
    const refused: string[] = [];
    for (const call of approve ? this.needingApproval(calls) : []) {
      const verdict: unknown = await approve!(copyJson(call));
      if (verdict !== true) refused.push(call.id);
    }
    return refused;
  }

  /** Every call, in the model's order, grouped by what may run together. Those in `alone` never do. */
  batches(calls: readonly Call[], refused: readonly string[], alone: readonly string[] = []): PlannedCall[][] {
    return inBatches(
      calls.map((call) => planCall(call, this.originals, refused)),
      alone,
    );
  }
}
