import { DynamicStructuredTool, type ToolRunnableConfig } from "@langchain/core/tools";
import { sleep } from "../../support/abort.js";
import { type Fields, isPlainObject, stableJson } from "../../support/json.js";
import { finalValue } from "../../tools/call.js";
import { type Tool, isReadOnly } from "../../tools/guard.js";
import type { ToolRun } from "./types.js";
import type { Watchdog } from "./watchdog.js";

/** A reused outcome of a slow tool comes this late, so that the order of a loop's calls still shows. */
const REUSE_DELAY_MS = 2;
/** A tool that never waits can take this long just to be compiled. */
const WARM_UP_MS = 50;

type Config = (ToolRunnableConfig & { context?: unknown }) | undefined;
type Around = (run: () => unknown, input: unknown, config: Config) => Promise<unknown>;

/** A tool that looks like `tool` to a model and to a loop, with `around` put around its work. */
function standIn(tool: Tool, around: Around): Tool {
  const fields = { ...tool, name: tool.name, description: tool.description, schema: tool.schema } as Fields;
  const Class = tool.constructor as (new (fields: object) => Tool) & { lc_name(): string };
  const isDynamic = Object.hasOwn(Class, "lc_name") && /^Dynamic(Structured)?Tool$/.test(Class.lc_name());
  if (isDynamic && tool.invoke === (Class.prototype as Tool).invoke) {
    const func = (input: unknown, manager: unknown, config: Config) =>
      around(() => (tool as DynamicStructuredTool).func(input, manager as never, config), input, config);
    return new Class({ ...fields, func });
  }
  // Any other tool is invoked, and its ToolMessage is passed on.
  const func = (input: unknown, _manager: unknown, config: Config) =>
    around(() => tool.invoke(config?.toolCall ?? input, config), input, config);
  return new DynamicStructuredTool({ ...fields, callbacks: undefined, responseFormat: "content", func } as never);
}

/** Plain data to a few levels. Any other object, such as a client, is only named. */
function outline(value: unknown, depth = 4): unknown {
  if (Object(value) !== value) return value;
  if (depth === 0 || !(Array.isArray(value) || isPlainObject(value))) return `[${(value as object).constructor?.name}]`;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, outline(each, depth - 1)]));
}

interface RunOutcome {
  run: ToolRun;
  value: Promise<unknown>;
  hasFailed: boolean;
  /** It outlasted a turn of the event loop. */
  isSlow: boolean;
  /** It has effects, or it read something that a tool with effects may since have changed. */
  isFinal: boolean;
}

/** Notes the tool runs of one loop. Given those of the loop before it, it repeats none that must not be repeated. */
export class ToolRuns {
  readonly runs: ToolRun[] = [];
  private readonly outcomes: RunOutcome[] = [];
  /** By tool and call id. */
  private readonly effects = new Map<string, RunOutcome>();
  private readonly running = new Map<RunOutcome, { hasEffects: boolean }>();
  private reads: RunOutcome[] = [];
  private readonly untaken: RunOutcome[];
  private slowRuns = 0;
  private clock = { elapsed: 0, since: 0 };

  /** Without `isShared`, the tools are this loop's alone, and every call runs. */
  constructor(
    private readonly isShared: boolean,
    earlier?: ToolRuns,
  ) {
    this.untaken = isShared && earlier ? [...earlier.outcomes] : [];
  }

  watch(tool: Tool, watchdog: Watchdog): Tool {
    const hasEffects = !isReadOnly(tool);
    return standIn(tool, async (work, input, config) => {
      const refusal = watchdog.begin("tool");
      if (refusal) return refusal;
      // A context may hold a database client. LangChain gives `{}` for none.
      const context = stableJson(outline(config?.context ?? {}));
      const call = {
        id: config?.toolCall?.id ?? "",
        name: tool.name,
        args: stableJson(input),
        ...(context !== "{}" && { context }),
      };
      // Set first, so that it fires before any timer of the tool's own.
      const timer = setTimeout(() => {
        outcome.isSlow = true;
        this.slowRuns++;
      });
      const outcome = this.start(call, hasEffects, work);
      try {
        const value = await outcome.value;
        if (typeof value === "string") outcome.run.output = value;
        return value;
      } catch (error) {
        outcome.hasFailed = true;
        throw error;
      } finally {
        clearTimeout(timer);
        this.finish(outcome);
        watchdog.finish("tool");
      }
    });
  }

  private start(call: Pick<ToolRun, "id" | "name" | "args">, hasEffects: boolean, work: () => unknown): RunOutcome {
    const key = `${call.name} ${call.id}`;
    const known = this.take(call) ?? this.repeated(key, call.args);
    const reused = known?.isFinal ? known : undefined;
    const run = { ...call, start: this.now(), end: null, together: false, reused: !!reused };
    const value = reused
      ? Promise.resolve(reused.isSlow && sleep(REUSE_DELAY_MS)).then(() => reused.value)
      : (async () => finalValue(await work()))();
    const isFinal = hasEffects || [...this.running.values()].some((other) => other.hasEffects);
    const outcome = { run, value, hasFailed: false, isSlow: false, isFinal };

    if (hasEffects) for (const read of this.reads.splice(0)) read.isFinal = true;
    else this.reads.push(outcome);
    if (hasEffects && this.isShared && call.id) this.effects.set(key, outcome);
    this.running.set(outcome, { hasEffects });
    this.outcomes.push(outcome);
    this.runs.push(run);
    return outcome;
  }

  private finish(outcome: RunOutcome): void {
    outcome.run.end = this.now();
    this.running.delete(outcome);
    // Instant tools that a loop starts together do not overlap in any way that a user could see.
    if (!outcome.isSlow) return;
    this.slowRuns--;
    for (const later of this.runs.slice(this.runs.lastIndexOf(outcome.run) + 1)) later.together = true;
  }

  /** The earlier loop's outcome of this call. A loop that changed the arguments must not cause a second effect. */
  private take({ id, name, args }: Pick<ToolRun, "id" | "name" | "args">): RunOutcome | undefined {
    const tests = [
      (run: ToolRun) => id !== "" && run.id === id,
      (run: ToolRun) => run.args === args,
      (run: ToolRun) => id === "" || run.id === "",
    ];
    for (const test of tests) {
      const index = this.untaken.findIndex(({ run }) => run.name === name && test(run));
      if (index >= 0) return this.untaken.splice(index, 1)[0];
    }
    return undefined;
  }

  /** A loop that runs a call twice gets the first outcome again. It may retry one that really failed. */
  private repeated(key: string, args: string): RunOutcome | undefined {
    const outcome = this.effects.get(key);
    return outcome?.run.args === args && (outcome.run.reused || !outcome.hasFailed) ? outcome : undefined;
  }

  /** Stands still while no tool runs, so that neither the model nor the loop's warm-up counts. */
  private now(): number {
    const time = performance.now();
    const passed = time - this.clock.since;
    const counts = this.running.size > 0 && (passed > WARM_UP_MS || this.slowRuns > 0);
    const elapsed = this.clock.elapsed + (counts ? passed : 0);
    this.clock = { elapsed, since: time };
    return elapsed;
  }
}
