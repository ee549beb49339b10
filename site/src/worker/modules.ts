// What the learner's code can import: the real packages, with this page as their screen and their network.
import * as messages from "@langchain/core/messages";
import * as tools from "@langchain/core/tools";
import * as functionCalling from "@langchain/core/utils/function_calling";
import * as deepseek from "@langchain/deepseek";
import * as langgraph from "@langchain/langgraph";
import * as prebuilt from "@langchain/langgraph/prebuilt";
import * as library from "deepseek-tool-loop";
import * as testing from "deepseek-tool-loop/testing";
import * as zod from "zod";
import { type Drawable, diagramSvg, listEdges } from "../../../src/display/diagram.js";
import { viewConversation } from "../../../src/display/view.js";
import { openEndpoint, viewAsWritten } from "./endpoint.ts";
import { Shown } from "./print.ts";

function show(value: readonly unknown[] | testing.Comparison) {
  if (!("difference" in Object(value)))
    return new Shown({ type: "conversation", messages: viewAsWritten(value as unknown[]) });
  const { manual, graph, difference } = value as testing.Comparison;
  const view = (side: testing.Side) => ({ messages: viewConversation(side.messages), ending: side.ending });
  return new Shown({ type: "comparison", sides: { manual: view(manual), graph: view(graph) }, difference });
}

async function showGraph(graph: { getGraphAsync(): Promise<Drawable> }) {
  const drawable = await graph.getGraphAsync();
  return new Shown({ type: "image", svg: diagramSvg(drawable), alt: listEdges(drawable.edges).join("; ") });
}

const MODULES: Record<string, object> = {
  "@langchain/core/messages": messages,
  "@langchain/core/tools": tools,
  "@langchain/core/utils/function_calling": functionCalling,
  "@langchain/deepseek": deepseek,
  "@langchain/langgraph": langgraph,
  "@langchain/langgraph/prebuilt": prebuilt,
  "deepseek-tool-loop": { ...library, openEndpoint, show, showGraph },
  "deepseek-tool-loop/testing": testing,
  zod,
};

/** `needed` is a name that the module must have. */
export function importModule(name: string, needed?: string): object {
  if (!Object.hasOwn(MODULES, name))
    throw new Error(`"${name}" is not on this page. It has: ${Object.keys(MODULES).join(", ")}.`);
  if (needed === undefined || needed in MODULES[name]!) return MODULES[name]!;
  throw new SyntaxError(`"${name}" has no export named "${needed}".`);
}

/** The stepper's loops show no imports, and may use these names. */
export const IN_SCOPE = { ...messages, ...langgraph, ...prebuilt, tool: tools.tool, z: zod.z };
