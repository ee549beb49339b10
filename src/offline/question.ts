/** A whole number, kept as its digits, or an operation on two expressions. */
export type Expression = string | { tool: "add" | "multiply"; left: Expression; right: Expression };

const MAX_QUESTION_LENGTH = 2000;

const DIGITS = "零一二三四五六七八九";
const NUMBER = String.raw`-?\d+`;

/** Puts symbols for the words that we know. Any other word stays, and fails to parse. */
function toSymbols(question: string): string {
  return question
    .replace(/[！-～]/g, (wide) => wide.normalize("NFKC"))
    .toLowerCase()
    .replace(/请问|请|帮我|计算一下|算一下|计算/g, " ")
    .replace(/(分别|各)?(等于|是|得)(多少|几)呢?|等于(?=\s*(\?|$))|=(?=\s*(\?|$))/g, " ; ")
    .replace(/\b(what is|what['’]s|what are|how much is|calculate|compute|please)\b/g, " ")
    .replace(/[零一二两三四五六七八九十]+/g, fromChinese)
    .replace(/\s+/g, " ")
    .replace(phrase(String.raw`(?:add|(?:the )?sum of) N (?:and|to) N`), "[$1+$2]")
    .replace(phrase(String.raw`(?:multiply|(?:the )?product of) N (?:and|by) N`), "[$1*$2]")
    .replace(phrase("N ?[和与] ?N ?(?:的和|之和|相加)"), "[$1+$2]")
    .replace(phrase("N ?[和与] ?N ?(?:的乘?积|之积|相乘)"), "[$1*$2]")
    .replace(/\bplus\b|加上?/g, "+")
    .replace(/\btimes\b|\bmultiplied by\b|乘[以上]?|×|(?<!\b0)x/g, "*");
}

const phrase = (pattern: string) => new RegExp(pattern.replaceAll("N", `(${NUMBER})`), "g");

/** 0 to 99. Larger numerals have spoken short forms that are easy to misread. */
function fromChinese(numeral: string): string {
  const match = /^(?:([一二三四五六七八九])?十([一二三四五六七八九])?|([^十]))$/.exec(numeral);
  if (!match) return numeral;
  const [, tens = "一", ones = "零", single] = match;
  const value = (digit: string) => DIGITS.indexOf(digit.replace("两", "二"));
  return ` ${single ? value(single) : `${value(tens)}${value(ones)}`} `;
}

// A comma before three digits may group thousands, and a dot before a digit is a decimal point.
const SEPARATOR = /[?;。、]|,(?!\d{3})|\.(?!\d)|\band\b|以及|还有/;

/** The sums and products that a question asks for; undefined unless all of it is understood. */
export function parseQuestion(question: string): Expression[] | undefined {
  if (question.length > MAX_QUESTION_LENGTH || /[[\]]/.test(question)) return undefined;
  const clauses = toSymbols(question.replace(/(?<=\d)\s*\n(?=\s*\d)/g, ";")).split(SEPARATOR);
  const expressions = clauses.filter((clause) => clause.trim()).map(parseClause);
  const understood = expressions.length > 0 && expressions.every((each) => typeof each === "object");
  return understood ? expressions : undefined;
}

function parseClause(clause: string): Expression | undefined {
  // A phrase must be a whole clause: "add 2 and 3 times 4" can be read in two ways.
  const symbols = clause.trim().replace(/^\[([^[\]]*)\]$/, "$1");
  const tokens = (symbols.match(/-?\d+|\S/g) ?? []).toReversed();
  const take = (symbol: string) => tokens.at(-1) === symbol && tokens.pop();

  const chain = (tool: "add" | "multiply", symbol: string, operand: () => Expression | undefined) => {
    let left = operand();
    while (left && take(symbol)) {
      const right = operand();
      left = right && { tool, left, right };
    }
    return left;
  };
  const sum = (): Expression | undefined => chain("add", "+", () => chain("multiply", "*", atom));
  const atom = (): Expression | undefined => {
    if (!take("(")) return /^(0|-?[1-9]\d*)$/.exec(tokens.pop() ?? "")?.[0];
    const inner = sum();
    return take(")") ? inner : undefined;
  };
  const expression = sum();
  return tokens.length === 0 ? expression : undefined;
}

export function writeExpression(expression: Expression, within?: "add" | "multiply"): string {
  if (typeof expression === "string") return expression;
  const { tool, left, right } = expression;
  const text = `${writeExpression(left, tool)} ${tool === "add" ? "+" : "×"} ${writeExpression(right, tool)}`;
  return tool === "add" && within === "multiply" ? `(${text})` : text;
}
