import { AIMessage, type BaseMessage, type ToolCall, type ToolMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { Command, isGraphBubbleUp } from "@langchain/langgraph";
import { ToolLoopError } from "../../errors.js";
import { withMessageId } from "../../messages/build.js";
import { checkpointerOf } from "../../private-apis/threads.js";
import { isPause } from "../../private-apis/tools.js";
import { latestRound } from "../../steps/history.js";
import { type Allowed, type Planned, inBatches } from "../../steps/plan-calls.js";
import { runTool } from "../../steps/run-tool.js";
import { asRecord } from "../../support/json.js";
import { withHistory } from "../with-history.js";
import { awaitsVerdict, checkAsPlanned, mayHaveEffects } from "./approval.js";
import type { GraphRun } from "./bind-run.js";
import { type Followed, followCommand } from "./command.js";
import { startOnce } from "./start-once.js";
import { type State, resultId } from "./state.js";
import { storableMessage } from "./storable.js";
import { dropRepeatedVerdict } from "./verdict.js";
import { fromVersion1 } from "./version-1.js";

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
