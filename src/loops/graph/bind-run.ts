import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import { ToolLoopError } from "../../errors.js";
import { pauseOr } from "../../steps/call-back.js";
import type { Run } from "../../steps/create-run.js";
import { withHistory } from "../with-history.js";
import type { State } from "./state.js";
import type { UserState } from "./user-state.js";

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
