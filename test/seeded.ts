/** Settings for fast-check. FUZZ=100 runs a hundred times as many cases, and SEED picks others. */
export const seeded = (runs) => ({
  seed: Number(process.env.SEED ?? 1),
  numRuns: runs * Number(process.env.FUZZ ?? 1),
});
