// Serves one workload from its own process. It keeps no rules, so that every peer can finish.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { WORKLOADS, expectationOf } from "./workloads.mjs";

const { replies: makeReplies, stream, pace } = WORKLOADS[process.argv[2]];
const replies = makeReplies();
const { results } = expectationOf(replies);
const usage = {
  prompt_tokens: 262,
  completion_tokens: 1370,
  total_tokens: 1632,
  prompt_cache_hit_tokens: 256,
  prompt_cache_miss_tokens: 6,
};

/** The fields and their order are those of DeepSeek's own replies. */
function render({ reasoning = [], text = [], calls = [] }, round) {
  const head = (object) => ({
    id: `b435e6a8-6074-486b-b916-${String(round).padStart(12, "0")}`,
    object,
    created: 1798761600,
    model: "deepseek-flash",
    system_fingerprint: "fp_eaab8d114b_prod0820_fp8_kvcache",
  });
  const finish = calls.length > 0 ? "tool_calls" : "stop";
  const call = ({ name }, index, args) => ({
    index,
    id: `call_${round}_${index}`,
    type: "function",
    function: { name, arguments: args },
  });
  if (!stream) {
    const message = { role: "assistant", content: text.join(""), reasoning_content: reasoning.join("") };
    if (calls.length > 0) message.tool_calls = calls.map((each, index) => call(each, index, each.tokens.join("")));
    return [
      JSON.stringify({
        ...head("chat.completion"),
        choices: [{ index: 0, message, logprobs: null, finish_reason: finish }],
        usage,
      }),
    ];
  }
  const event = (delta, reason = null) =>
    `data: ${JSON.stringify({ ...head("chat.completion.chunk"), choices: [{ index: 0, delta, logprobs: null, finish_reason: reason }], usage: reason && usage })}\n\n`;
  return [
    event({ role: "assistant", content: null, reasoning_content: "" }),
    ...reasoning.map((token) => event({ content: null, reasoning_content: token })),
    ...text.map((token) => event({ content: token, reasoning_content: null })),
    ...calls.flatMap((each, index) => [
      event({ tool_calls: [call(each, index, "")] }),
      ...each.tokens.map((token) => event({ tool_calls: [{ index, function: { arguments: token } }] })),
    ]),
    event({ content: "", reasoning_content: null }, finish),
    "data: [DONE]\n\n",
  ];
}

const encode = (events) => events.map((event) => Buffer.from(event));
const encoded = replies.map((reply, round) => encode(render(reply, round)));
const wrong = encode(render({ text: ["wrong"] }, 0));

let isPaced = !!pace;
const pacing = new Set();
if (pace) setInterval(() => pacing.forEach((writeNext) => writeNext()), pace);

const stats = {};
async function serve(request, response) {
  const body = await buffer(request);
  const latest = body.lastIndexOf('"tool_call_id":"call_');
  const round = latest < 0 ? 0 : Number.parseInt(body.toString("latin1", latest + 21, latest + 30)) + 1;
  const seen = (stats[request.url.split("/")[1]] ??= { bytes: 0, conversations: 0 });
  let pieces = encoded[round];
  if (round === replies.length - 1) {
    const { messages } = JSON.parse(body);
    const sent = messages.filter(({ role }) => role === "tool").map(({ content }) => content);
    if (sent.join() !== results.join()) pieces = wrong;
    seen.conversations++;
    seen.sendsReasoning = messages[1].reasoning_content === replies[0].reasoning.join("");
  }
  seen.bytes += body.length + pieces.reduce((size, piece) => size + piece.length, 0);

  // Each event is one HTTP chunk.
  response.writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" });
  let next = 0;
  const writeNext = () => {
    if (next < pieces.length - 1) return response.write(pieces[next++]);
    pacing.delete(writeNext);
    return response.end(pieces[next++]);
  };
  if (isPaced) pacing.add(writeNext);
  else pieces.forEach(writeNext);
}

const server = createServer(
  { requestTimeout: 0, keepAliveTimeout: 600_000 },
  (request, response) => void serve(request, response),
);
server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }, () => process.send(server.address().port));
process.on("message", (order) => {
  if (order !== "stats") isPaced = order === "pace";
  process.send(stats);
});
process.on("disconnect", () => process.exit());
