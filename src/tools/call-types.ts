// The types of a call, as they follow from the option `tools`.
import type { ToolCall } from "@langchain/core/messages";
import type { InferInteropZodOutput, InteropZodType } from "@langchain/core/utils/types";

/** A call that passed its checks. `args` are what the tool gets, after the schema's defaults and transforms. */
export interface ValidCall<Name extends string = string, Args = ToolCall["args"]> {
  type?: "tool_call";
  id: string;
  name: Name;
  args: Args;
}

/** A tool that takes one string shows it as `input`. A JSON schema gives no precise type. */
type ArgsOf<Schema> = [Schema] extends [InteropZodType]
  ? [InferInteropZodOutput<Schema>] extends [string | undefined]
    ? { input: string }
    : InferInteropZodOutput<Schema>
  : ToolCall["args"];

/** A call to this tool. For a union of tools it is a union, which a test of `name` narrows. */
export type CallOf<Tool> = Tool extends { name: infer Name extends string; schema: infer Schema }
  ? ValidCall<Name, unknown extends ArgsOf<Schema> ? ToolCall["args"] : ArgsOf<Schema>>
  : never;

/** A value after a thread has stored it as JSON. */
type Stored<T> = unknown extends T
  ? T
  : T extends Date | bigint
    ? string
    : T extends object
      ? { [Key in keyof T]: Stored<T[Key]> }
      : T;

type StoredCall<Call> = Call extends ValidCall<infer Name, infer Args> ? ValidCall<Name, Stored<Args>> : never;

/** The value of the interrupt with which a graph waits for a person. */
export interface ApprovalRequest<Call = ValidCall> {
  calls: StoredCall<Call>[];
  /** The same calls, under the name that LangChain's chat interfaces read. */
  actionRequests: StoredCall<Call>[];
}
