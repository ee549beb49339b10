import type { Failure, Place, Program } from "../protocol.ts";
import type { Probes } from "../stepper/probes.ts";
import { importModule } from "./modules.ts";
import { print, startPrinting } from "./print.ts";

type Script = (
  load: typeof importModule,
  at: (line: number) => void,
  show: (value: unknown) => void,
  begin: () => void,
  probes: Probes,
) => Promise<{ value: unknown } | undefined>;

/** A run of the learner's code, which knows where in that code an error arose. */
export class Execution {
  /** For the stepper's programs. They do nothing until a trace replaces them. */
  readonly probes: Probes = {
    starts: () => {},
    ran: (_line, value) => value,
    tested: (_line, _test, _isGuard, value) => value,
    declares: (_line, _method, args) => args,
  };
  private readonly program: Program;
  private lastLine: number | undefined;

  constructor(program: Program) {
    this.program = program;
  }

  async run(): Promise<unknown> {
    // oxlint-disable-next-line no-eval -- Running the learner's own code, in their own browser, is the purpose.
    const script = globalThis.eval(this.program.source) as Script;
    const at = (line: number) => void (this.lastLine = line);
    const show = (value: unknown) => value === undefined || print(value);
    return (await script(importModule, at, show, startPrinting, this.probes))?.value;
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
