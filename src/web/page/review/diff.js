// A change, file by file. Every line is on the page at once, and a file is coloured when it comes near the screen.
import { h } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";

import { classes, html } from "../base/html.js";
import { useKeys } from "../base/keys.js";
import { counted, visible } from "../base/words.js";
import { Comment, keyOf } from "./comments.js";

const KINDS = { "+": "added", "-": "removed", " ": "same", "\\": "remark" };
const LINE_PIXELS = 19;

/** A hunk's lines, with their numbers in the file that they belong to. */
function linesOf(path, hunk) {
  let [old, now] = [hunk.old_start, hunk.new_start];
  return hunk.lines.map((written) => {
    const kind = KINDS[written[0]] ?? "same";
    const line = kind === "removed" ? old : now;
    if (kind === "removed" || kind === "same") old++;
    if (kind === "added" || kind === "same") now++;
    return { kind, place: { path, line, is_removed: kind === "removed", quote: written.slice(1).replace(/\r$/, "") } };
  });
}

/** The old and the new side are each read as one text, so a comment or string of several lines keeps its colour. */
function colours(highlighted, path, lines) {
  const pieces = new Map();
  for (const kind of ["removed", "added"]) {
    const side = lines.filter((line) => line.kind === kind || line.kind === "same");
    highlighted(path, side.map((line) => line.place.quote))?.forEach((own, place) => pieces.set(side[place], own));
  }
  return pieces;
}

/** Gives the highlighter once the element is near the screen. Its grammars are not set up until then. */
function useHighlighter(element) {
  const [module, setModule] = useState(/** @type {typeof import("./highlight.js") | null} */ (null));
  useEffect(() => {
    const onChange = (entries) => entries.some((entry) => entry.isIntersecting) && import("./highlight.js").then((it) => setModule((old) => old ?? it));
    const observer = new IntersectionObserver(onChange, { rootMargin: "600px" });
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return module?.highlighted;
}

/** Built without a template, since there are thousands. */
function drawnLine({ kind, place }, pieces, comments) {
  const code = pieces?.map(({ text, type }) => (type ? h("span", { class: `token-${type}` }, visible(text)) : visible(text))) ?? visible(place.quote);
  const comment = comments && kind !== "remark" ? () => comments.begin(place) : undefined;
  function onKeyDown(event) {
    if (event.key !== "c" || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    comment?.();
  }
  const number = h("span", { class: "number", onClick: comment, title: comment && "Comment on this line" }, kind === "remark" ? "" : place.line);
  return h("div", { key: `${kind} ${place.line}`, class: `line ${kind}`, tabindex: -1, onKeyDown }, number, h("code", {}, code));
}

/** `commented` holds the keys of the lines that have a comment, joined by line ends. */
function File({ file, comments, commented }) {
  const element = useRef(null);
  const highlighted = useHighlighter(element);
  const hunks = useMemo(() => {
    const keys = new Set(commented.split("\n"));
    return file.hunks.map((hunk) => {
      const lines = linesOf(file.path, hunk);
      const pieces = highlighted ? colours(highlighted, file.path, lines) : new Map();
      const drawn = lines.flatMap((line) => [
        drawnLine(line, pieces.get(line), comments),
        ...(commented && keys.has(keyOf(line.place)) ? [html`<${Comment} key=${keyOf(line.place)} place=${line.place} comments=${comments} />`] : []),
      ]);
      return html`<div class="hunk">${visible(hunk.heading)}</div>${drawn}`;
    });
  }, [file, highlighted, commented, Boolean(comments)]);

  const height = file.hunks.reduce((sum, hunk) => sum + hunk.lines.length + 1, 0) * LINE_PIXELS;
  return html`
    <details class="file" open ref=${element}>
      <summary>
        <code>${visible(file.path)}</code>
        <span class="tally"><span class="good">+${file.added}</span> <span class="bad">−${file.removed}</span></span>
        ${file.remarks.length > 0 && html`<span class="hint">${visible(file.remarks.join("; "))}</span>`}
      </summary>
      <div class=${classes("lines", comments && "commentable")} style=${{ containIntrinsicHeight: `auto ${height}px` }}>${hunks}</div>
      ${file.is_cut && html`<p class="banner bad">The change is too long for the page, and lines of this file are left out.</p>`}
    </details>`;
}

/** Moves the focus to the next or previous match, from where it is or else from the top of the screen. */
function step(selector, direction) {
  const all = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
  const from = document.activeElement?.closest(".file") && document.activeElement;
  const lies = (side) => (element) => Boolean(from && from.compareDocumentPosition(element) & side);
  if (!from) return all[0]?.focus();
  (direction > 0 ? all.find(lies(Node.DOCUMENT_POSITION_FOLLOWING)) : all.findLast(lies(Node.DOCUMENT_POSITION_PRECEDING)))?.focus();
}

/**
 * Each group is a title, a tone and its files. With `comments`, a line can be commented on.
 * @param {{groups: {title: string, tone?: string, files: any[]}[], comments?: any}} props
 */
export function Diff({ groups, comments }) {
  const all = comments?.use() ?? [];
  const keysIn = (path) => all.filter((comment) => comment.path === path).map(keyOf).sort().join("\n");
  const [LINE, FILE] = [".file[open] .line", ".file > summary"];
  useKeys({ j: () => step(LINE, 1), k: () => step(LINE, -1), J: () => step(FILE, 1), K: () => step(FILE, -1) });

  const group = ({ title, tone = "", files }) => html`
    <section key=${title} class=${classes("files", tone)} aria-label=${title}>
      <h2>${title} <span class="count">${counted(files.length, "file")}</span></h2>
      ${files.map((file) => html`<${File} key=${file.path} file=${file} comments=${comments} commented=${keysIn(file.path)} />`)}
    </section>`;
  return groups.filter(({ files }) => files.length > 0).map(group);
}
