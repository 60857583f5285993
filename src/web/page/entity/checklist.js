// A ticket's criteria or tasks, with what stands among them and what each rests on.
import { act } from "../base/acting.js";
import { html } from "../base/html.js";
import { Button, Chip, IdLink, Prose, When, rendered } from "../base/parts.js";
import { printed } from "../base/words.js";
import { openForm } from "../forms.js";

function Evidence({ of: { exit, tree, at } }) {
  return html`
    <p class="ground">
      <${Chip} tone=${exit ? "bad" : "good"}>${exit ? "failed" : "proven"}<//> exit ${exit} on tree <code>${tree}</code>, <${When} time=${at} />
    </p>`;
}

function Failure({ of: { run, ending, output }, isOpen }) {
  return html`
    <details class="ground" open=${isOpen}>
      <summary>${isOpen ? "It" : "Earlier it"} ${ending}</summary>
      <pre class="output" tabindex="0">${printed(output) || "It printed nothing."}</pre>
      In <${IdLink} id=${run} />
    </details>`;
}

/** `which` names the box to the server, and is absent where nothing can be changed. */
function Box({ box, which, failure }) {
  // The tick shows only what the server has recorded.
  function onClick(event) {
    event.preventDefault();
    act({ action: "mark", ...which, done: !box.done });
  }
  const waive = () => openForm("withText", { title: `Waive criterion ${which.number} of ${which.id}`, verb: "Waive", action: { action: "waive", ...which } });
  return html`
    <li style=${{ "--depth": box.depth }} data-shown=${which && `${which.id} ${which.text}`}>
      <label><input type="checkbox" checked=${box.done} disabled=${!which} onClick=${onClick} /><span>${rendered(box.phrase)}</span></label>
      ${which && !which.task && !box.done && !box.waived && html`<${Button} kind="quiet" onClick=${waive}>Waive<//>`}
      ${which && box.waived && html`<${Button} kind="quiet" onClick=${() => act({ action: "mark", ...which, done: false })}>Take the waiver back<//>`}
      ${box.waived && html`<p class="ground"><${Chip} tone="note">waived<//> ${rendered(box.waived)}</p>`}
      ${box.evidence && html`<${Evidence} of=${box.evidence} />`}
      ${box.has_command && !box.evidence && !box.waived && html`<p class="ground">Not run yet. It is ticked only by running its command.</p>`}
      ${failure && html`<${Failure} of=${failure} isOpen=${!box.done} />`}
      ${box.after.length > 0 && html`<div class="after"><${Prose} of=${box.after} /></div>`}
    </li>`;
}

/**
 * `of` is the list as it is shown. With `id` and the `boxes` as they are written, it can be ticked.
 * @param {{of: any, id?: string, boxes?: any[], task?: boolean, failures?: any[]}} props
 */
export function Checklist({ of: list, id, boxes, task = false, failures = [] }) {
  const which = (place) => boxes && { id, number: place + 1, text: boxes[place].text, task };
  return html`
    <${Prose} of=${list.before} />
    <ul class="boxes">${list.boxes.map((box, place) => html`<${Box} box=${box} which=${which(place)} failure=${failures[place]} />`)}</ul>
    ${list.dropped?.map((phrase) => html`<p class="ground"><${Chip} tone="note">dropped<//> ${rendered(phrase)}</p>`)}`;
}
