import type { Failure, Place, Program } from "../protocol.ts";
import { importModule } from "./modules.ts";
import { print, startPrinting } from "./print.ts";

type OnStatement = (line: number, decides: boolean) => void;
type Script = (
  load: typeof importModule,
  at: OnStatement,
  show: (value: unknown) => void,
  begin: () => void,
) => Promise<{ value: unknown } | undefined>;

/** A run of the learner's code, which knows where in that code an error arose. */
export class Execution {
  /** Told the line, within its cell, of each statement that starts. */
  onStatement: OnStatement | undefined;
  private readonly program: Program;
  private lastLine: number | undefined;

  constructor(program: Program) {
    this.program = program;
  }

  async run(): Promise<unknown> {
    // oxlint-disable-next-line no-eval -- Running the learner's own code, in their own browser, is the purpose.
    const script = globalThis.eval(this.program.source) as Script;
    const at: OnStatement = (line, decides) => {
      this.lastLine = line;
      this.onStatement?.(this.placeAt(line)!.line, decides);
    };
    return (await script(importModule, at, (value) => value === undefined || print(value), startPrinting))?.value;
  }

  /** The innermost of the learner's lines in the error's stack. */
  placeOf(thrown: unknown): Place | undefined {
    const { stack, cause } = Object(thrown) as Partial<Error>;
    const line = new RegExp(`${this.program.file}:(\\d+)`).exec(String(stack))?.[1];
    return line ? this.placeAt(Number(line)) : cause ? this.placeOf({ stack: (cause as Error).stack }) : undefined;
  }

  /** A stack can lose the learner's code on its way through a library. The last statement is then the place. */
  failure(thrown: unknown): Failure {
    return { message: String(thrown), place: this.placeOf(thrown) ?? this.placeAt(this.lastLine) };
  }

  private placeAt(line = 0): Place | undefined {
    const cell = this.program.cells.findLast(({ firstLine }) => firstLine <= line);
    return cell && { cell: cell.name, line: line - cell.firstLine + 1 };
  }
}
