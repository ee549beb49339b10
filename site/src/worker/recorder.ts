import type { ToolCall } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { SafeChatDeepSeek } from "deepseek-tool-loop";
import type { FakeDeepSeek, FakeRequest, Side } from "deepseek-tool-loop/testing";
import { watchInvoke } from "../../../course/checks/watch.ts";
import { type MessageView, describeCall } from "../../../src/display/view.js";
import type { Exchange, Frame, Trace } from "../stepper/frames.ts";
import { viewArray } from "./view-array.ts";

/** An endless loop must not fill the memory before it is stopped. */
const MAX_FRAMES = 3000;

type Place = Pick<Frame, "line" | "node">;

/** All that a row shows, and that a request carries. */
const sentOf = ({ role, text, calls, result }: MessageView) =>
  JSON.stringify([role, text, calls.map(({ id, code }) => [id, code]), result?.callId]);
const heldOf = (view: MessageView) => JSON.stringify([sentOf(view), view.reasoning, view.result?.failed]);

/** Notes what one loop does, in the order in which it happens. */
export class Recorder {
  /** Where the loop is now. */
  place: Place = {};
  graph: Trace["graph"];
  lost: Trace["lost"];
  /** The program's own variable. It is read again for each frame. */
  held: { name: string; read: () => unknown } = { name: "messages", read: () => [] };
  /** It is replaced only when the array has changed. */
  messages: MessageView[] = [];
  private readonly frames: Frame[] = [];
  private readonly exchanges: Exchange[] = [];
  private lastReply: MessageView | undefined;
  private isRunning = false;

  add(kind: Frame["kind"], details: Partial<Frame> = {}): void {
    this.look();
    this.push(kind, details);
  }

  start(name: string, messages: unknown[], place: Place): void {
    Object.assign(this, {
      place,
      held: { name, read: () => messages },
      messages: viewArray(messages),
      isRunning: true,
    });
    this.push("start", { newFrom: messages.length - 1 });
  }

  /** What goes on after the program has ended, for lack of an await, is no part of its run. */
  stop(): void {
    this.look();
    this.isRunning = false;
  }

  /** Adds a frame if the array is not as it was. */
  look(details: Partial<Frame> = {}): void {
    const array = this.isRunning && this.held.read();
    if (!Array.isArray(array)) return;
    const [before, now] = [this.messages, viewArray(array)];
    const changedAt = before.findIndex((view, index) => !now[index] || heldOf(view) !== heldOf(now[index]));
    if (changedAt < 0 && now.length === before.length) return;
    this.messages = now;
    if (changedAt >= 0) this.push("change", { newFrom: changedAt, ...details });
    else this.push("append", { newFrom: before.length, added: this.kindOf(now.slice(before.length)), ...details });
  }

  watchModel({ callbacks }: SafeChatDeepSeek, settings: FakeDeepSeek["settings"]): SafeChatDeepSeek {
    let askedAt: Place | undefined;
    const fetch: typeof globalThis.fetch = async (url, init) => {
      const request = JSON.parse(init!.body as string) as FakeRequest;
      const exchange: Exchange = { request, messages: viewArray(request.messages) };
      const place = askedAt ?? this.place;
      this.look();
      if (this.isRunning) this.exchanges.push(exchange);
      const isWhole = exchange.messages.map(sentOf).join() === this.messages.map(sentOf).join();
      this.add("request", {
        ...place,
        sent: {
          count: request.messages.length,
          isWhole,
          hasTools: Array.isArray(request.tools) && request.tools.length > 0,
        },
      });

      const response = await settings.configuration.fetch!(url, init);
      const text = await response.clone().text();
      exchange.status = response.status;
      exchange.reply = text.startsWith("{") ? JSON.parse(text) : text;
      const { choices = [] } = exchange.reply as { choices?: { message: object }[] };
      [this.lastReply] = viewArray(choices.map(({ message }) => message));
      this.add("reply", { ...place, status: response.status });
      return response;
    };
    const configuration = { ...settings.configuration, fetch };
    return watchInvoke(new SafeChatDeepSeek({ ...settings, configuration, callbacks, retryDelay: 0 }), (_, invoke) => {
      askedAt = this.place;
      return invoke().finally(() => (askedAt = undefined));
    });
  }

  watchTool(tool: StructuredToolInterface): StructuredToolInterface {
    return watchInvoke(tool, async (input, invoke) => {
      const { args = Object(input) as ToolCall["args"], id } = Object(input) as Partial<ToolCall>;
      const details = { ...this.place, call: describeCall({ name: tool.name, args }), callId: id };
      this.add("call", details);
      try {
        const result = await invoke();
        this.add("returned", details);
        return result;
      } catch (error) {
        this.add("threw", details);
        throw error;
      }
    });
  }

  finish({ ending: given, toolRuns }: Side): Trace {
    // The error also says how to repair a saved history. That is the wrong advice for the loop which wrote it.
    const [problem] = given.code === "invalid_history" ? (given.problems ?? []) : [];
    const ending = problem ? { ...given, text: `messages[${problem.index}]: ${problem.message}` } : given;
    this.stop();
    const frames = [...this.frames, this.frameOf("end", {})];
    return { frames, exchanges: this.exchanges, ending, toolRuns, graph: this.graph, lost: this.lost };
  }

  private kindOf(added: MessageView[]): Frame["added"] {
    if (
      added.every(({ result }) => result?.call?.answeredAt !== undefined && result.call.answeredAt >= added[0]!.index)
    )
      return "results";
    // The client may give a call a new id, so ids are not compared.
    const said = (view: MessageView | undefined) =>
      JSON.stringify([view?.role, view?.text, view?.calls.map(({ code }) => code)]);
    return added.length === 1 && said(added[0]) === said(this.lastReply) ? "reply" : "others";
  }

  private frameOf(kind: Frame["kind"], details: Partial<Frame>): Frame {
    const { messages, exchanges, held, lastReply, place } = this;
    return {
      kind,
      round: exchanges.length,
      array: held.name,
      messages,
      replyCalls: lastReply?.calls.length,
      ...place,
      ...details,
    };
  }

  private push(kind: Frame["kind"], details: Partial<Frame>): void {
    if (!this.isRunning) return;
    if (this.frames.push(this.frameOf(kind, details)) < MAX_FRAMES) return;
    this.lost = "steps";
    this.isRunning = false;
  }
}
