export type Operation = "add" | "subtract" | "multiply" | "divide";

/** A whole number, kept as its digits, or an operation on two expressions. */
export type Expression = string | { tool: Operation; left: Expression; right: Expression };

const MAX_QUESTION_LENGTH = 2000;

const DIGITS = "零一二三四五六七八九";
const NUMBER = String.raw`-?\d+`;
const phrase = (pattern: string) => new RegExp(pattern.replaceAll("N", `(${NUMBER})`), "g");

/**
 * Puts symbols for the words that we know. Any other word stays, and fails to parse.
 * Square brackets hold a phrase, and "@" stands for "then": go on from the result so far.
 */
function toSymbols(question: string): string {
  return question
    .replace(/[！-～]/g, (wide) => wide.normalize("NFKC"))
    .toLowerCase()
    .replace(/请问|请|帮我|计算一下|算一下|计算/g, " ")
    .replace(/(分别|各)?(等于|是|得)(多少|几)呢?|等于(?=\s*(\?|$))|=(?=\s*(\?|$))/g, " ; ")
    .replace(/\b(what is|what['’]s|what are|how much is|calculate|compute|please)\b/g, " ")
    .replace(/[零一二两三四五六七八九十]+/g, fromChinese)
    .replace(/\s+/g, " ")
    .replace(/先?算|先|呢(?= ?(\?|$))/g, " ")
    .replace(phrase(String.raw`(?:add|(?:the )?sum of) N (?:and|to) N`), "[$1+$2]")
    .replace(phrase(String.raw`(?:multiply|(?:the )?product of) N (?:and|by) N`), "[$1*$2]")
    .replace(phrase("subtract N from N"), "[$2 - $1]")
    .replace(phrase("divide N by N"), "[$1/$2]")
    .replace(phrase("N ?[和与] ?N ?(?:的和|之和|相加)"), "[$1+$2]")
    .replace(phrase("N ?[和与] ?N ?(?:的乘?积|之积|相乘)"), "[$1*$2]")
    .replace(/(?:[,;.。] *)*(?:然后再?|再|(?:\band )?\bthen\b)/g, " @ ")
    .replace(/\bplus\b|加上?|(?<=@ +)add\b/g, "+")
    .replace(/\bminus\b|减[去掉]?|−|(?<=@ +)subtract\b/g, " - ")
    .replace(/\bdivided by\b|除以?|÷|(?<=@ +)divide (?:it )?by\b/g, "/")
    .replace(/\btimes\b|\bmultiplied by\b|乘[以上]?|×|(?<!\b0)x|(?<=@ +)multiply (?:it )?by\b/g, "*")
    .replace(/@(?= *[\d([])/g, ";");
}

/** 0 to 99. Larger numerals have spoken short forms that are easy to misread. */
function fromChinese(numeral: string): string {
  const match = /^(?:([一二三四五六七八九])?十([一二三四五六七八九])?|([^十]))$/.exec(numeral);
  if (!match) return numeral;
  const [, tens = "一", ones = "零", single] = match;
  const value = (digit: string) => DIGITS.indexOf(digit.replace("两", "二"));
  return ` ${single ? value(single) : `${value(tens)}${value(ones)}`} `;
}

// A comma before three digits may group thousands, and a dot before a digit is a decimal point.
const SEPARATOR = /[?;。、]|,(?!\d{3})|\.(?!\d)|\b(?:and|also)\b|以及|还有|另外|和/;
// Our own marks; and a line that starts with a minus, which may be a new question or go on from the last.
const UNCLEAR = /[[\]@＠]|[\d)]\s*\n\s*-/;

/** The arithmetic that a question asks for; undefined unless all of it is understood. */
export function parseQuestion(question: string): Expression[] | undefined {
  if (question.length > MAX_QUESTION_LENGTH || UNCLEAR.test(question)) return undefined;
  const clauses = toSymbols(question.replace(/(?<=\d)\s*\n(?=\s*\d)/g, ";")).split(SEPARATOR);
  const expressions = clauses.filter((clause) => clause.trim()).map(parseClause);
  const understood = expressions.length > 0 && expressions.every((each) => typeof each === "object");
  return understood ? expressions : undefined;
}

type Parse = () => Expression | undefined;

function parseClause(clause: string): Expression | undefined {
  // A phrase must stand alone: "add 2 and 3 times 4" can be read in two ways.
  const symbols = clause.trim().replace(/^\[([^[\]]*)\](?= *(@|$))/, "$1");
  // A minus is a sign only where no number or bracket has just ended.
  const tokens = (symbols.match(/(?<![\d)] *)-\d+|\d+|\S/g) ?? []).toReversed();
  const take = (symbol: string) => tokens.at(-1) === symbol && tokens.pop();
  let resultSoFar: Expression | undefined;

  const chain = (tools: Record<string, Operation>, operand: Parse) => {
    let left = operand();
    while (left && Object.hasOwn(tools, tokens.at(-1) ?? "")) {
      const [tool, right] = [tools[tokens.pop()!]!, operand()];
      left = right && { tool, left, right };
    }
    return left;
  };
  const sum: Parse = () =>
    chain({ "+": "add", "-": "subtract" }, () => chain({ "*": "multiply", "/": "divide" }, atom));
  const atom: Parse = () => {
    const earlier = resultSoFar;
    resultSoFar = undefined;
    if (earlier) return earlier;
    if (!take("(")) return /^(0|-?[1-9]\d*)$/.exec(tokens.pop() ?? "")?.[0];
    const inner = sum();
    return take(")") ? inner : undefined;
  };

  let expression = sum();
  while (expression && tokens.length > 1 && take("@")) {
    resultSoFar = expression;
    expression = sum();
  }
  return tokens.length === 0 ? expression : undefined;
}

const SYMBOLS = { add: "+", subtract: "-", multiply: "×", divide: "÷" };
const isSum = (tool: Operation) => tool === "add" || tool === "subtract";

export function writeExpression(expression: Expression): string {
  if (typeof expression === "string") return expression;
  const { tool, left, right } = expression;
  const write = (part: Expression, isRight: boolean) => {
    if (typeof part === "string") return part;
    const isWeaker = isSum(part.tool) && !isSum(tool);
    const isLevel = isSum(part.tool) === isSum(tool);
    const orderMatters = tool === "subtract" || tool === "divide" || part.tool === "divide";
    return isWeaker || (isRight && isLevel && orderMatters) ? `(${writeExpression(part)})` : writeExpression(part);
  };
  return `${write(left, false)} ${SYMBOLS[tool]} ${write(right, true)}`;
}
