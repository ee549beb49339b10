// Each "Common mistake" of the lessons, by its title: the exercise and the wrong answer in answers.ts that makes it.
// A mistake that cannot be made in any exercise has the reason in its place.
export const COMMON_MISTAKES = {
  "A description that repeats the name.": ["subtract", "a description that repeats the name"],
  "Arguments with no description.": ["subtract", "an argument with no description"],
  "Two parameters in the function.": ["subtract", "two parameters"],
  "A name with spaces or Chinese characters.": ["subtract", "a name with a space"],

  "Printing `content` and seeing nothing.": "What an answer prints is not judged.",
  "Passing `call.args` to the tool.": ["runCall", "only the arguments"],
  "Lower-casing the name": ["runCall", "a lower-cased name"],
  "Trusting the name.": ["runCall", "no error for an unknown name"],

  "Sending the results without the reply that asked for them.": ["loop", "the reply left out"],
  "Answering only some of the calls.": ["answerCalls", "only the first call"],
  "Matching by the tool's name, or by the order of finishing.": [
    "answerCalls",
    "ids by the tool's name",
    "ids in the order of finishing",
  ],

  "Stopping when `content` is not empty.": ["loop", "a stop at any text"],
  "One `try` around the whole `for`.": ["sturdyLoop", "one try around the for"],
  "Catching an error and sending nothing": ["sturdyLoop", "an error that is swallowed", "no reason"],

  "Returning a message from a node.": ["buildGraph", "a node that returns the bare reply"],
  "Giving the tools to `ToolNode` only.": ["buildGraph", "no tools bound"],
  "A plain edge from the model to the tools.": ["buildGraph", "no way out"],
  "Forgetting `compile()`.": ["buildGraph", "no compile"],

  "Comparing only the final answers.": ["matchingLoop", "a tool that runs twice"],
  "Sharing a tool's state between the two runs.": "The check makes the tools, and the answer does not.",
  "Appending results as they finish.": ["matchingLoop", "results as they finish"],

  "Taking a snapshot of the answer.": ["testOrder", "a snapshot of the answer"],
  "Running `-u` at every failure.": "It is a command, and no code.",
  "Masking too much.": ["testOrder", "a mask over every number"],
  "Not committing the `__snapshots__` folder.": "It is a command, and no code.",

  "One `thread_id` for everyone.": "The exercise is the verdict alone, with no thread.",
  "Resuming with the question again.": "The exercise is the verdict alone, with no thread.",
  "Putting whole calls in the verdict.": ["decide", "calls for ids"],
  "Approving whatever is not on a list of dangers.": ["decide", "a deny list"],

  "One history for all users.": ["createAssistant", "one history for all"],
  "Keeping only the questions and answers.": ["createAssistant", "only questions and answers"],
  "Putting the key in a web page or in Git.": "No exercise has a key.",
};
