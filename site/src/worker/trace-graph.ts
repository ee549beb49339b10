import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import { END, START } from "@langchain/langgraph";
import type { Loop } from "deepseek-tool-loop/testing";
import type { Drawable } from "../../../src/display/diagram.js";
import type { Execution } from "./execute.ts";
import type { Recorder } from "./recorder.ts";
import type { Written } from "./trace-loop.ts";

type State = { messages?: unknown } | undefined;

interface Graph {
  getGraphAsync(): Promise<Drawable>;
  stream(input: object, config: object): Promise<AsyncIterable<State>>;
}

/** The calls that built the graph, with the values that they really got. */
class Declarations {
  readonly all: { line: number; method: string; args: unknown[] }[] = [];

  /** What the latest conditional edge without a map of targets returned. */
  chosen: unknown;

  add(line: number, method: string, args: unknown[]): unknown[] {
    this.all.push({ line, method, args });
    const [source, route, targets] = args;
    if (method !== "addConditionalEdges" || typeof route !== "function" || targets) return args;
    return [source, async (...given: unknown[]) => (this.chosen = await route(...given))];
  }

  /** LangGraph ends the run, with no error, when an edge returns a name that no node has. */
  takeUnknownTarget(): string | undefined {
    const { chosen } = this;
    this.chosen = undefined;
    return typeof chosen === "string" && chosen !== END && !this.lineOf("addNode", chosen) ? chosen : undefined;
  }

  lineOf(method: string, ...names: string[]): number | undefined {
    return this.all.findLast((each) => each.method === method && names.every((name, at) => each.args[at] === name))
      ?.line;
  }

  /** The edge that names a node which was never added, if the error names that node too. */
  lineOfLooseEdge(error: unknown): number | undefined {
    const isLoose = (name: unknown) =>
      typeof name === "string" &&
      name !== START &&
      name !== END &&
      !this.lineOf("addNode", name) &&
      String(error).includes(name);
    const namesIn = (args: unknown[]) =>
      args.flatMap((each) => (typeof each === "object" ? Object.values(each ?? {}) : each));
    return this.all.find(({ method, args }) => method !== "addNode" && namesIn(args).some(isLoose))?.line;
  }
}

/** Follows a run from node to node. */
class Walk {
  private step: unknown;
  private messagesAtEntry: unknown;
  private nodes = [START];
  private readonly recorder: Recorder;
  private readonly declarations: Declarations;

  constructor(recorder: Recorder, declarations: Declarations) {
    this.recorder = recorder;
    this.declarations = declarations;
  }

  /** Takes the state that the running node has left. */
  merge(state: State): void {
    const { recorder } = this;
    // A node may have changed the array in place, which is not the reducer's doing.
    recorder.look();
    if (Array.isArray(state?.messages)) recorder.held = { name: recorder.held.name, read: () => state.messages };
    else recorder.lost ??= "array";
    recorder.look({ byReducer: true });
  }

  enter(target: string, state: State, step?: unknown): void {
    const { recorder, declarations, nodes } = this;
    if (target !== END && step === this.step) {
      if (nodes.includes(target)) return;
      nodes.push(target);
      Object.assign(recorder, { lost: "together", place: {} });
      return;
    }
    const [source] = nodes as [string];
    this.merge(state);
    if (nodes.length === 1 && source !== START) {
      if (recorder.messages === this.messagesAtEntry) recorder.add("idle");
      const [plain, conditional] = [
        declarations.lineOf("addEdge", source, target),
        declarations.lineOf("addConditionalEdges", source),
      ];
      const kind = plain ? "edge" : conditional ? "branch" : "move";
      recorder.add(kind, {
        node: undefined,
        line: plain ?? conditional,
        edge: { source, target },
        unknownTarget: declarations.takeUnknownTarget(),
      });
    }
    Object.assign(this, { step, nodes: [target], messagesAtEntry: recorder.messages });
    recorder.place = { node: target, line: declarations.lineOf("addNode", target) };
  }
}

async function runGraph(graph: Graph, messages: unknown[], walk: Walk): Promise<State> {
  const handler = BaseCallbackHandler.fromMethods({
    handleChainStart(_chain, state, _id, _parent, tags = [], metadata = {}) {
      const { langgraph_node: node, langgraph_step: step, langgraph_checkpoint_ns: path } = metadata;
      const isOwnNode = tags.some((tag) => tag.startsWith("graph:step:")) && !String(path).includes("|");
      if (isOwnNode && node !== START) walk.enter(node as string, state, step);
    },
  });
  const callbacks = [Object.assign(handler, { awaitHandlers: true })];
  let state: State;
  try {
    for await (state of await graph.stream({ messages }, { callbacks, streamMode: "values" }));
  } catch (error) {
    // The last node may have finished, as it has when the recursion limit is reached.
    if (state) walk.merge(state);
    throw error;
  }
  walk.enter(END, state);
  return state;
}

/** The learner's graph, with each of its steps told to the recorder. */
export function traceGraph(written: Written, execution: Execution, recorder: Recorder): Loop {
  const declarations = new Declarations();
  execution.probes.declares = (line, method, args) => declarations.add(line, method, args);

  return async (model, tools, messages, settings) => {
    recorder.start("state.messages", messages, { node: START });
    let graph: Graph | undefined;
    try {
      const watched = tools.map((each) => recorder.watchTool(each));
      graph = (await written(recorder.watchModel(model, settings), watched)) as Graph;
      if (typeof graph?.getGraphAsync !== "function") throw new TypeError("plainGraph must return a compiled graph.");
      const { nodes, edges } = await graph.getGraphAsync();
      recorder.graph = {
        nodes: Object.keys(nodes),
        edges: edges.map(({ source, target, conditional }) => ({ source, target, conditional })),
      };
      return await runGraph(graph, messages, new Walk(recorder, declarations));
    } catch (error) {
      // An error that leads to no line of the learner's marks none.
      recorder.place = {
        line: (graph ? undefined : declarations.lineOfLooseEdge(error)) ?? execution.placeOf(error)?.line,
      };
      throw error;
    } finally {
      recorder.stop();
    }
  };
}
