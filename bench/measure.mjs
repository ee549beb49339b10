import { fork } from "node:child_process";
import { WORKLOADS } from "./workloads.mjs";

const SAMPLES = 5;
const WARM_UP_MS = 1000;
const SAMPLE_MS = 200;
/** A contender that has used this much time on a workload gives no further sample. */
const BUDGET_MS = 3000;

export const median = (values) => {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};

/** The median wall-clock time of `work`, in milliseconds. */
export async function time(work, runs = 5) {
  const samples = [];
  for (let run = 0; run < runs; run++) {
    const began = performance.now();
    await work();
    samples.push(performance.now() - began);
  }
  return median(samples);
}

/** Starts a process. `ask` sends it a message and gives its reply. */
async function start(file, args) {
  const child = fork(new URL(file, import.meta.url), args, { execArgv: [...process.execArgv, "--no-warnings"] });
  const reply = () =>
    new Promise((resolve, reject) => {
      const fail = () => reject(new Error(`${file} ${args.join(" ")} failed`));
      child.once("exit", fail).once("message", (message) => (child.off("exit", fail), resolve(message)));
    });
  return { greeting: await reply(), ask: (message) => (child.send(message), reply()), stop: () => child.disconnect() };
}

/** Median CPU milliseconds a conversation, and peak memory, for each contender on one workload. */
export async function measure(workload, names) {
  const { pace, crowd } = WORKLOADS[workload];
  const server = await start("server.mjs", [workload]);
  const entrants = await Promise.all(
    names.map(async (name) => ({
      name,
      worker: await start("worker.mjs", [name, workload, server.greeting]),
      samples: [],
      spent: 0,
    })),
  );
  const takeSample = async (entrant, milliseconds) => {
    const began = performance.now();
    entrant.samples.push(await entrant.worker.ask(milliseconds));
    entrant.spent += performance.now() - began;
  };

  if (pace && !crowd) {
    await server.ask("hurry");
    for (const { worker } of entrants) await worker.ask(WARM_UP_MS / 2);
    await server.ask("pace");
    // They sleep between chunks, so they can share the machine.
    for (let round = 0; round < 2; round++) await Promise.all(entrants.map((entrant) => takeSample(entrant, 0)));
  } else {
    for (let round = 0; round <= SAMPLES; round++) {
      for (const entrant of entrants)
        if (entrant.spent < BUDGET_MS) await takeSample(entrant, round === 0 ? WARM_UP_MS : SAMPLE_MS);
    }
  }

  const seen = await server.ask("stats");
  for (const { worker } of entrants) worker.stop();
  server.stop();
  return Object.fromEntries(
    entrants.map(({ name, samples }) => {
      // The first sample warms up. It counts only if it took the whole budget.
      const counted = samples.length > 1 && !pace ? samples.slice(1) : samples;
      const { bytes, conversations, sendsReasoning } = seen[name];
      const cpu = median(counted.map((sample) => sample.cpu));
      return [
        name,
        {
          cpu,
          samples: counted.length,
          megabytes: samples.at(-1).megabytes,
          bytes: bytes / conversations,
          sendsReasoning,
        },
      ];
    }),
  );
}
