// Landing, and its progress. It goes on in the server, so it can be followed from any view.
import { useState } from "preact/hooks";

import { act } from "./base/acting.js";
import { ask } from "./base/dialogs.js";
import { html } from "./base/html.js";
import { Button, Chip, Explained, IdLink, sentence } from "./base/parts.js";
import { useView } from "./base/views.js";
import { counted, printed } from "./base/words.js";

const LINES_SHOWN = 4;

/** @param {{id: string, title: string}[]} tickets @param {string} seen */
export function land(tickets, seen) {
  const body = html`
    <ul class="rows">${tickets.map(({ id, title }) => html`<li><span class="id">${id}</span><span class="title">${title}</span></li>`)}</ul>
    <p class="hint">The work is tested on top of the target, which moves only to what has passed.</p>`;
  const accept = () => act({ action: "land", ids: tickets.map((ticket) => ticket.id), seen });
  return ask({ title: `Land ${counted(tickets.length, "ticket")}`, body, verb: "Land", accept });
}

function Outcome({ landing: { into, landed, returned, waiting, pull_requests = [] } }) {
  const row = (id, tone, word, text) => html`<li key=${id}><${IdLink} id=${id} /><${Chip} tone=${tone}>${word}<//>${text}</li>`;
  return html`
    <ul class="rows">
      ${landed.map(({ id }) => row(id, "good", `landed on ${into}`))}
      ${returned.map(({ id, why }) => row(id, "bad", "returned", html`<pre class="output" tabindex="0">${printed(why)}</pre>`))}
      ${waiting.filter((it) => it.tried).map((it) => row(it.id, "note", "waits", html`<div><${Explained} of=${it} /></div>`))}
      ${pull_requests.map(({ id }) => row(id, "accent", "has a pull request"))}
    </ul>`;
}

export function LandingProgress() {
  const { data } = useView("landing", { isAside: true });
  // One that had ended before this tab was opened is not news.
  const [watched, setWatched] = useState(/** @type {number | null} */ (null));
  const [dismissed, setDismissed] = useState(0);
  if (data && watched === null) setWatched(data.is_running ? data.number - 1 : data.number);
  if (!data || watched === null || data.number === watched || data.number === dismissed) return null;

  const { is_running, lines, landing, refusal } = data;
  return html`
    <aside class="panel landing" aria-label="Landing" aria-live="polite">
      <header>
        <h2>${is_running ? "Landing…" : refusal ? "Not everything landed" : "The landing has ended"}</h2>
        ${!is_running && html`<${Button} kind="quiet" onClick=${() => setDismissed(data.number)}>Dismiss<//>`}
      </header>
      ${is_running && lines.slice(-LINES_SHOWN).map((line) => html`<p class="hint">${sentence(line)}</p>`)}
      ${landing && html`<${Outcome} landing=${landing} />`}
      ${refusal && !["NOT_LANDED", "APPROVAL_REQUIRED"].includes(refusal.code) && html`<${Explained} of=${refusal} />`}
    </aside>`;
}
