// Comments on lines of a change. They are a draft until changes are asked for.
import { useLayoutEffect, useRef } from "preact/hooks";

import { draft } from "../base/drafts.js";
import { html } from "../base/html.js";
import { Button } from "../base/parts.js";

/** @typedef {{path: string, line: number, is_removed: boolean, quote: string}} Place */

/** A comment stays with its line only while that says the same. @param {Place} place */
export const keyOf = ({ path, line, is_removed, quote }) => JSON.stringify([path, line, is_removed, quote]);

/** The key of the comment that has just been asked for, and is to take the focus. */
let asked = "";

/** @param {string} id */
export function commentsOn(id) {
  const stored = draft(`comments ${id}`);
  const others = (place) => (stored.get() ?? []).filter((comment) => keyOf(comment) !== keyOf(place));
  return {
    /** @returns {(Place & {text: string})[]} */
    use: () => stored.use() ?? [],
    written: () => (stored.get() ?? []).filter((comment) => comment.text.trim()),
    clear: () => stored.set(null),
    /** @param {Place} place @param {string} text */
    write: (place, text) => stored.set([...others(place), { ...place, text }]),
    /** @param {Place} place */
    remove: (place) => stored.set(others(place).length > 0 ? others(place) : null),
    /** @param {Place} place */
    begin(place) {
      asked = keyOf(place);
      const earlier = stored.get()?.find((comment) => keyOf(comment) === asked);
      this.write(place, earlier?.text ?? "");
    },
  };
}

/** @param {{place: Place, comments: ReturnType<typeof commentsOn>}} props */
export function Comment({ place, comments }) {
  const text = comments.use().find((comment) => keyOf(comment) === keyOf(place))?.text ?? "";
  const input = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  useLayoutEffect(() => {
    if (asked !== keyOf(place)) return;
    asked = "";
    input.current?.focus();
  });

  function backToLine() {
    /** @type {any} */ (input.current?.parentElement?.previousElementSibling)?.focus();
  }
  function remove() {
    backToLine();
    comments.remove(place);
  }
  function onKeyDown(event) {
    if (event.key !== "Escape" && !(event.key === "Enter" && (event.ctrlKey || event.metaKey))) return;
    event.preventDefault();
    (text.trim() ? backToLine : remove)();
  }
  return html`
    <div class="comment">
      <textarea ref=${input} rows="2" aria-label=${`Comment on ${place.path}:${place.line}`} placeholder="What has to change here?"
        value=${text} onInput=${(event) => comments.write(place, event.target.value)} onKeyDown=${onKeyDown} />
      <${Button} kind="quiet" onClick=${remove}>Remove<//>
    </div>`;
}
