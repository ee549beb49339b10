import { AIMessage, type BaseMessage, type ToolCall, type ToolMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { Command, type LangGraphRunnableConfig, isGraphBubbleUp } from "@langchain/langgraph";
import { ToolLoopError } from "../errors.js";
import { withMessageId } from "../messages/build.js";
import { latestRound } from "../messages/history.js";
import { asRecord } from "../support/json.js";
import { awaitsVerdict, checkAsPlanned, dropRepeatedVerdict, mayHaveEffects } from "../threads/approval.js";
import { startOnce } from "../threads/call-log.js";
import { type Followed, followCommand } from "../threads/command.js";
import { fromVersion1 } from "../threads/older-versions.js";
import { type State, resultId } from "../threads/state.js";
import { storableMessage } from "../threads/storable.js";
import type { UserState } from "../threads/user-state.js";
import { pauseOr } from "../tools/guard.js";
import { checkpointerOf, isPause } from "../upstream.js";
import type { Run } from "./create-run.js";
import { type Allowed, type Planned, inBatches } from "./plan-calls.js";
import { runTool } from "./run-tool.js";
import { withHistory } from "./with-history.js";

export interface GraphRun extends Run {
  /** `approve: "interrupt"`: the verdict comes with a resume. */
  pausesForVerdict?: boolean;
  userState?: UserState;
  /** `runGraph` follows the state through this, so that it has the history whatever happens. */
  onState?(state: State): void;
}

/** The run that a node belongs to, with the config that LangGraph gave the node. */
export type RunOf = (config: LangGraphRunnableConfig) => GraphRun;

/** Makes a node or an edge of a function that takes the run, as the steps do. */
export const bindRun =
  (runOf: RunOf) =>
  <T>(step: (run: GraphRun, state: State) => Promise<T>) =>
  async (state: State, config: LangGraphRunnableConfig): Promise<T> => {
    const run = runOf(config);
    run.onState?.(state);
    try {
      return await step(run, state);
    } catch (thrown) {
      const error = pauseOr(thrown);
      throw error instanceof ToolLoopError ? withHistory(error, state.messages, state.rounds) : error;
    }
  };

/** What ToolNode needs for the next calls that may run together: a reply that holds only them, and guarded tools. */
export async function nextBatch(run: GraphRun, given: State) {
  const migrated = fromVersion1(given);
  const state = migrated ?? given;
  const { reply, open } = latestRound(state.messages);
  // The edges lead here only with verdicts, but updateState can lead anywhere.
  const ready = awaitsVerdict(run, state) ? [] : open;
  const [calls = []] = inBatches(run, ready, (call) => !mayHaveEffects(run, call) && !state.alone.includes(call.id));
  const batch = new Map((await checkAsPlanned(run, state, calls)).map((planned) => [planned.call.id, planned]));

  const { rounds: _rounds, plan: _plan, alone: _alone, output: _output, ...visible } = state;
  const forTools = { ...visible, messages: [...state.messages] };
  const writes = { state: visible, written: new Map<string, unknown[]>() };
  if (reply && run.pausesForVerdict) dropRepeatedVerdict(run.config, reply);
  const forThread = <M extends BaseMessage>(message: M) =>
    checkpointerOf(run.config) ? storableMessage(message) : message;

  async function answer(planned: Planned): Promise<ToolMessage | Command> {
    let followed: Followed | undefined;
    const host = {
      state: forTools,
      letsThrough: isPause,
      follow: async (command: object, allowed: Allowed) =>
        (followed = await followCommand(run, allowed, command as Command, writes)).result,
    };
    const told = await startOnce(run, reply!, planned, (claimed) => runTool(run, claimed, host));
    if (followed?.leaving) {
      // With no parent, LangGraph would end the run as if all were well.
      if (run.config.configurable?.checkpoint_ns.includes("|")) return followed.leaving;
      throw new ToolLoopError("interrupted", "A tool returned a Command for the parent graph, but there is none.");
    }
    const result = withMessageId(forThread(told), resultId(reply, planned.call.id));
    const carriesPlan = migrated && planned.call.id === calls[0]!.id;
    if (!followed?.update && !carriesPlan) return result;
    // The result comes last, so that the rest is not taken for a new question. The model node moves it up to its call.
    const messages = [...(followed?.update?.messages ?? []).map(forThread), result];
    return new Command({ update: { ...followed?.update, ...(carriesPlan && { plan: state.plan }), messages } });
  }

  const invoke = ({ id }: ToolCall) =>
    answer(batch.get(id!)!).catch((error: unknown) => {
      if (!isPause(error)) throw error;
      // LangGraph gives a step's answers out in the order in which it is asked, and calls that run
      // together ask in any order. So this one stays open, and runs again in a step of its own.
      if (batch.size > 1) return new Command({ update: { alone: [id] } });
      throw isGraphBubbleUp(error) ? error : withHistory(error, state.messages, state.rounds);
    });
  const names = new Set(calls.map(({ name }) => name));
  return {
    tools: [...names].map((name) => ({ name, invoke }) as unknown as StructuredToolInterface),
    input: {
      messages: [
        new AIMessage({ tool_calls: calls.map(({ id, name, args }) => ({ id, name, args: asRecord(args) })) }),
      ],
    },
  };
}
