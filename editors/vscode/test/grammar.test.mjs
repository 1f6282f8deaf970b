// Runs the TextMate grammar on the engine that VS Code uses.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import test from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

await oniguruma.loadWASM(readFileSync("node_modules/vscode-oniguruma/release/onig.wasm").buffer);
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve({
    createOnigScanner: (patterns) => new oniguruma.OnigScanner(patterns),
    createOnigString: (text) => new oniguruma.OnigString(text),
  }),
  loadGrammar: async () => JSON.parse(readFileSync("../../grammar/meld.tmLanguage.json", "utf8")),
}).loadGrammar("source.meld");

/**
 * @param {string} text
 * @returns {{ tokens: { text: string, scopes: string[] }[], depth: number }}
 */
function tokenize(text) {
  let state = textmate.INITIAL;
  const tokens = text.split(/\r?\n/).flatMap((line) => {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    return result.tokens.map(({ startIndex, endIndex, scopes }) => ({
      text: line.slice(startIndex, endIndex),
      scopes,
    }));
  });
  return { tokens: tokens.filter((token) => token.text.trim()), depth: state.depth };
}

test("each kind of token has its scope", () => {
  const { tokens } = tokenize('(forbiddenToDo * (pay ?x 5 5x ? a*) :when (> "a\\";" -1.5)) ; (no');
  const words = tokens.filter((token) => !"()".includes(token.text));
  assert.deepEqual(
    words.map((token) => `${token.text} ${token.scopes.at(-1).split(".").slice(0, 2).join(".")}`),
    [
      "forbiddenToDo keyword.control",
      "* variable.other",
      "pay meta.name",
      "?x variable.other",
      "5 constant.numeric",
      "5x meta.name",
      "? meta.name",
      "a* meta.name",
      ":when entity.other",
      "> support.function",
      '" string.quoted',
      "a string.quoted",
      '\\" constant.character',
      "; string.quoted",
      '" string.quoted',
      "-1.5 constant.numeric",
      "; (no comment.line",
    ],
  );
});

test("the words of history and of scenarios are coloured only at the start of a list", () => {
  const { tokens } = tokenize("(scenario (given) (stub) (calls) (called) (lookup) (now) (session) now)");
  assert.deepEqual(
    tokens.filter((token) => !"()".includes(token.text)).map((token) => token.scopes.at(-1).split(".")[0]),
    [...Array(3).fill("storage"), ...Array(5).fill("support"), "meta"],
  );
});

test("every sound file of the corpus is balanced, and each of its forms starts with a keyword", () => {
  const files = readdirSync("../../corpus", { recursive: true }).filter(
    (name) => name.endsWith(".meld") && !name.startsWith("broken"),
  );
  assert.ok(files.length > 20);
  for (const name of files) {
    const { tokens, depth } = tokenize(readFileSync(`../../corpus/${name}`, "utf8"));
    assert.equal(depth, 1, name);
    tokens.forEach(({ text, scopes }, index) => {
      assert.match(scopes.at(-1), /^(?!invalid|source|meta\.list)/, `${name}: ${text}`);
      if (text === "(" && scopes.length === 3 && tokens[index + 1].text !== "comment") {
        assert.match(
          tokens[index + 1].scopes.at(-1),
          /^(keyword|storage)/,
          `${name}: ${tokens[index + 1].text}`,
        );
      }
    });
  }
});
