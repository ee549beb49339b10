interface Range {
  start: number;
  end: number;
}

/** Changes to a script that leave each line where it was. */
export class Edits {
  private readonly script: string;
  private readonly edits: { from: number; to: number; text: string; order: number[] }[] = [];

  constructor(script: string) {
    this.script = script;
  }

  /** Where two wrappings meet, the inner one closes first and opens last. */
  wrap({ start, end }: Range, before: string, after = ""): void {
    const serial = this.edits.length;
    this.edits.push({ from: start, to: start, text: before, order: [start, 1, -end, serial] });
    this.edits.push({ from: end, to: end, text: after, order: [end, 0, -start, -serial] });
  }

  replace({ start, end }: Range, text: string): void {
    const lineBreaks = this.script.slice(start, end).replace(/[^\n]/g, "");
    this.edits.push({ from: start, to: end, text: text + lineBreaks, order: [start, 2, 0, 0] });
  }

  apply(): string {
    return this.edits
      .toSorted((a, b) => a.order.map((key, index) => key - b.order[index]!).find(Boolean) ?? 0)
      .reduceRight((text, edit) => text.slice(0, edit.from) + edit.text + text.slice(edit.to), this.script);
  }
}
