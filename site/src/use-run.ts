import type { ScriptedReply } from "deepseek-tool-loop/testing";
import { useEffect, useRef, useState } from "preact/hooks";
import { CompileError } from "./compile.ts";
import type { FromWorker, Job, Outcome, Output } from "./protocol.ts";
import { type Running, startJob } from "./runner.ts";

export interface RunState extends Outcome {
  status: "idle" | "running" | "stopped" | "done";
  outputs: Output[];
  /** The request that waits for the learner to answer as the model. */
  asking?: Extract<FromWorker, { type: "ask" }> | undefined;
}

export const IDLE: RunState = { status: "idle", outputs: [] };

function after(state: RunState, message: FromWorker): RunState {
  if (message.type === "output") return { ...state, outputs: [...state.outputs, message.output] };
  if (message.type === "ask") return { ...state, asking: message };
  if (message.type === "late failure") return { ...state, failure: message.failure };
  return { ...state, ...message.outcome, status: "done", asking: undefined };
}

/** One run at a time, and what has come of it so far. */
export function useRun() {
  const [state, setState] = useState(IDLE);
  const running = useRef<Running>(undefined);
  useEffect(() => () => running.current?.stop(), []);

  return {
    ...state,
    start(makeJob: () => Job) {
      running.current?.stop();
      try {
        running.current = startJob(makeJob(), (message) => setState((now) => after(now, message)));
        setState({ ...IDLE, status: "running" });
      } catch (error) {
        if (!(error instanceof CompileError)) throw error;
        setState({ ...IDLE, status: "done", failure: { message: error.message, place: error.place } });
      }
    },
    reply(reply: ScriptedReply) {
      running.current?.send({ type: "reply", reply });
      setState((now) => ({ ...now, asking: undefined }));
    },
    stop() {
      running.current?.stop();
      setState((now) => ({ ...now, status: "stopped", asking: undefined }));
    },
  };
}

export type Run = ReturnType<typeof useRun>;
