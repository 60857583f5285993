// Colouring code. Prism only cuts it into tokens, which are drawn as text like any other.
import Prism from "prismjs/components/prism-core.js";
// A grammar comes after those that it extends.
import "prismjs/components/prism-markup.js";
import "prismjs/components/prism-css.js";
import "prismjs/components/prism-clike.js";
import "prismjs/components/prism-javascript.js";
import "prismjs/components/prism-typescript.js";
import "prismjs/components/prism-c.js";
import "prismjs/components/prism-cpp.js";
import "prismjs/components/prism-csharp.js";
import "prismjs/components/prism-java.js";
import "prismjs/components/prism-kotlin.js";
import "prismjs/components/prism-go.js";
import "prismjs/components/prism-rust.js";
import "prismjs/components/prism-swift.js";
import "prismjs/components/prism-python.js";
import "prismjs/components/prism-ruby.js";
import "prismjs/components/prism-bash.js";
import "prismjs/components/prism-sql.js";
import "prismjs/components/prism-json.js";
import "prismjs/components/prism-yaml.js";
import "prismjs/components/prism-toml.js";

Prism.manual = true;

/** The extensions that Prism does not know by themselves. */
const LANGUAGES = { rs: "rust", h: "c", cc: "cpp", hpp: "cpp", mjs: "js", cjs: "js", jsx: "js", tsx: "ts", zsh: "sh", vue: "html" };
/** Its patterns can be slow on generated code, which stays plain. */
const LONGEST_LINE = 1000;
const MOST_LINES = 3000;

/** @typedef {{text: string, type: string}} Piece */

/** @param {any} token @param {string} type @param {Piece[][]} lines */
function cutAtLineEnds(token, type, lines) {
  if (Array.isArray(token)) return token.forEach((inner) => cutAtLineEnds(inner, type, lines));
  if (typeof token !== "string") return cutAtLineEnds(token.content, token.type, lines);
  token.split("\n").forEach((text, place) => {
    if (place > 0) lines.push([]);
    if (text) lines.at(-1)?.push({ text, type });
  });
}

/** The pieces of each line, or nothing where the language is unknown. @param {string} path @param {string[]} texts */
export function highlighted(path, texts) {
  const extension = path.split(".").at(-1)?.toLowerCase() ?? "";
  const name = Object.hasOwn(LANGUAGES, extension) ? LANGUAGES[extension] : extension;
  const grammar = Object.hasOwn(Prism.languages, name) && Prism.languages[name];
  if (!grammar || typeof grammar !== "object" || texts.length > MOST_LINES || texts.some((text) => text.length > LONGEST_LINE)) return null;

  /** @type {Piece[][]} */
  const lines = [[]];
  cutAtLineEnds(Prism.tokenize(texts.join("\n"), grammar), "", lines);
  return lines;
}
