import type { BaseMessage, ToolCall } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { SafeChatDeepSeek } from "deepseek-tool-loop";
import type { FakeDeepSeek, FakeRequest, Side } from "deepseek-tool-loop/testing";
import { type MessageView, describeCall, viewConversation } from "../../../src/display/view.js";
import type { Exchange, Frame, Trace } from "../stepper/frames.ts";

/** An endless loop must not fill the memory before it is stopped. */
const MAX_FRAMES = 3000;

/** Notes what one loop does, in the order in which it happens. */
export class Recorder {
  /** Where the loop is now. */
  place: Pick<Frame, "line" | "node"> = {};
  graph: Trace["graph"];
  private readonly frames: Frame[] = [];
  private readonly exchanges: Exchange[] = [];
  private messages: MessageView[] = [];

  add(kind: Frame["kind"], details: Partial<Frame> = {}): void {
    if (this.frames.length >= MAX_FRAMES && kind !== "end") return;
    this.frames.push({ kind, round: this.exchanges.length, messages: this.messages, ...this.place, ...details });
  }

  start(messages: BaseMessage[], details: Partial<Frame> = {}): void {
    this.messages = viewConversation(messages);
    this.add("start", { newFrom: messages.length - 1, ...details });
  }

  /** Adds a frame if the history has grown. */
  see(messages: unknown): void {
    const newFrom = this.messages.length;
    if (!Array.isArray(messages) || messages.length <= newFrom || this.frames.length >= MAX_FRAMES) return;
    try {
      this.messages = viewConversation(messages);
      this.add("append", { newFrom });
    } catch {
      // The loop has appended something that is no message. The model will say so, at the loop's own line.
    }
  }

  watchModel({ callbacks }: SafeChatDeepSeek, settings: FakeDeepSeek["settings"]): SafeChatDeepSeek {
    const fetch: typeof globalThis.fetch = async (url, init) => {
      const exchange: Exchange = { request: JSON.parse(init!.body as string) as FakeRequest };
      this.see(exchange.request.messages);
      this.exchanges.push(exchange);
      this.add("request");
      const response = await settings.configuration.fetch!(url, init);
      const text = await response.clone().text();
      exchange.status = response.status;
      exchange.reply = text.startsWith("{") ? JSON.parse(text) : text;
      this.add("reply");
      return response;
    };
    return new SafeChatDeepSeek({
      ...settings,
      configuration: { ...settings.configuration, fetch },
      callbacks,
      retryDelay: 0,
    });
  }

  watchTool(tool: StructuredToolInterface): StructuredToolInterface {
    const invoke = async (input: ToolCall, config?: object) => {
      const call = describeCall({ name: tool.name, args: input?.args ?? input ?? {} });
      this.add("call", { call });
      try {
        const result: unknown = await tool.invoke(input, config);
        this.add("returned", { call });
        return result;
      } catch (error) {
        this.add("threw", { call });
        throw error;
      }
    };
    return Object.assign(Object.create(tool) as StructuredToolInterface, { invoke });
  }

  finish({ messages, ending }: Side): Trace {
    if (this.frames.length === 0) this.start(messages);
    this.see(messages);
    this.add("end");
    return { frames: [...this.frames], exchanges: this.exchanges, ending, graph: this.graph };
  }
}
