/** The same storage through another object, as a second process has it. `around` gets each write, and `read` each read. */
export function connect(saver, around = (write) => write(), read = () => {}) {
  const wrap =
    (method) =>
    (...given) =>
      around(() => saver[method](...given), { method, given });
  const getTuple = async (config) => (read(), saver.getTuple(config));
  return Object.assign(Object.create(saver), { put: wrap("put"), putWrites: wrap("putWrites"), getTuple });
}

/** Deletes all but the latest checkpoint of each namespace, with their writes. */
export function keepLatest(saver) {
  for (const [thread, namespaces] of Object.entries(saver.storage)) {
    for (const [namespace, checkpoints] of Object.entries(namespaces)) {
      for (const id of Object.keys(checkpoints).toSorted().slice(0, -1)) {
        delete checkpoints[id];
        delete saver.writes[JSON.stringify([thread, namespace, id])];
      }
    }
  }
}

/** Fails the first write that `isIt` picks, once `arm` has been called. */
export function failingOnce(saver) {
  let isIt;
  const around = (write, details) =>
    isIt?.(details) ? ((isIt = undefined), Promise.reject(new Error("disk full"))) : write();
  return Object.assign(connect(saver, around), { arm: (test) => (isIt = test) });
}

export const isOwnNamespace = ({ given: [config] }) => !/^(lock|call_)/.test(config.configurable.checkpoint_ns ?? "");
export const writesTo =
  (channel) =>
  ({ method, given }) =>
    method === "putWrites" && given[1].some(([key]) => key === channel);
export const isCheckpoint = (write) => write.method === "put" && isOwnNamespace(write);
