import { judge } from "../../../course/judge.ts";
import type { Job, Outcome, ToWorker } from "../protocol.ts";
import { provideAsyncContext } from "./context.ts";
import { fetchInProcess, letLearnerAnswer, takeReply } from "./endpoint.ts";
import { Execution } from "./execute.ts";
import { post } from "./post.ts";
import { print } from "./print.ts";
import { record } from "./record.ts";

provideAsyncContext();
globalThis.fetch = fetchInProcess;
Object.assign(console, { log: print, info: print, warn: print, error: print, debug: print, dir: print, table: print });
// A page that is served without HTTPS has no randomUUID, but a Blob's address ends in one.
if (!crypto.randomUUID) Object.assign(crypto, { randomUUID: () => URL.createObjectURL(new Blob()).slice(-36) });
// The learner's line can lie deep under the libraries' own.
Error.stackTraceLimit = 100;

async function perform(job: Job): Promise<Outcome> {
  if (job.type === "record") return record(job);
  const execution = new Execution(job.program);
  const reportLate = (event: Event, thrown: unknown) => {
    event.preventDefault();
    post({ type: "late failure", failure: execution.failure(thrown) });
  };
  addEventListener("unhandledrejection", (event) => reportLate(event, event.reason));
  addEventListener("error", (event) => reportLate(event, event.error));
  try {
    if (job.type === "run" && job.model === "learner") letLearnerAnswer();
    const value = await execution.run();
    if (job.type === "run") return {};
    const { passed, says, thrown } = await judge(job.exercise, value);
    return { verdict: { passed, says, place: execution.placeOf(thrown) } };
  } catch (error) {
    return { failure: execution.failure(error) };
  }
}

addEventListener("message", ({ data }: MessageEvent<ToWorker>) => {
  if (data.type === "reply") return takeReply(data.reply);
  void perform(data)
    .catch((error: unknown) => ({ failure: { message: String(error) } }))
    .then((outcome) => post({ type: "done", outcome }));
});
