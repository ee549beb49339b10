import { node } from "../processes.js";

test("500 conversations share a model and a signal, with one request in ten failing", async () => {
  const { code, stdout, stderr } = await node(["test/fixtures/crowd.mjs"]);
  expect([code, stderr]).toEqual([0, ""]);
  const { answered, typedErrors, failedRequests, handles } = JSON.parse(stdout);
  expect([answered + typedErrors, handles]).toEqual([500, []]);
  expect(answered).toBeGreaterThan(490);
  expect(failedRequests).toBeGreaterThan(100);
});
