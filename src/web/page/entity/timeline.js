// One timeline of notes, edits, moves and code.
import { useState } from "preact/hooks";

import { QuickForm, act } from "../base/acting.js";
import { classes, html } from "../base/html.js";
import { Chip, Explained, Panel, Prose, When, sentence } from "../base/parts.js";
import { request } from "../base/server.js";
import { counted, visible } from "../base/words.js";

const TONES = { finished: "good", proven: "good", failed: "bad", waived: "note", dropped: "note", overrode: "note", reopened: "note", committed: "accent", approved: "good", returned: "bad" };
const SIGNS = { "+": "added", "-": "removed", "@": "hunk" };

function Change({ id, commit }) {
  const [change, setChange] = useState(/** @type {any} */ (null));
  const onToggle = () => change?.diff ?? request(`diff/${id}/${commit}`).then(setChange, (refusal) => setChange({ refusal }));
  const lines = change?.diff?.trimEnd().split(/\r?\n/);
  return html`
    <details onToggle=${onToggle}>
      <summary title="Show the change">${commit.slice(0, 8)}</summary>
      ${lines && html`<pre class="patch" tabindex="0">${lines.map((line) => html`<span class=${SIGNS[line[0]]}>${visible(line)}${"\n"}</span>`)}</pre>`}
      ${change?.refusal && html`<${Explained} of=${change.refusal} />`}
    </details>`;
}

function Deed({ kind, text, prose, gave_way }) {
  if (prose) return html`<${Prose} of=${prose} />`;
  return html`
    <p>
      <${Chip} tone=${!gave_way && TONES[kind]}>${kind}<//> <span class=${classes(gave_way && "struck")}>${sentence(text)}</span>
      ${gave_way && html` <${Chip} tone="bad" title="Another clone's change stood in its place">gave way in a merge<//>`}
    </p>`;
}

/** @param {{id: string, of: {entries: any[], left_out: number}, takesNotes: boolean}} props */
export function Timeline({ id, of: { entries, left_out }, takesNotes }) {
  const entry = ({ agent, time, commit, deeds }, place) => html`
    <li key=${entries.length - place} class=${TONES[deeds.at(-1).kind]}>
      <div class="who"><b>${agent}</b> <${When} time=${time} /></div>
      ${deeds.map((deed) => html`<${Deed} ...${deed} />`)}
      ${commit && html`<${Change} key=${commit} id=${id} commit=${commit} />`}
    </li>`;
  return html`
    <${Panel} title="Timeline">
      ${takesNotes && html`<${QuickForm} name=${`note ${id}`} label="Add a note" verb="Log" onSend=${(message) => act({ action: "log", id, message })} />`}
      <ol class="timeline">${entries.map(entry)}</ol>
      ${left_out > 0 && html`<p class="hint">${counted(left_out, "older commit")}: <code>git runnrr history ${id}</code></p>`}
    <//>`;
}
