// What can be done to a ticket, epic or decision. Each action names the version that is on show.
import { useState } from "preact/hooks";

import { act } from "../base/acting.js";
import { Select, ask } from "../base/dialogs.js";
import { html } from "../base/html.js";
import { useKeys } from "../base/keys.js";
import { Button, Hidden, IdLink, Prose } from "../base/parts.js";
import { request } from "../base/server.js";
import { STATUSES } from "../base/words.js";
import { moveTo, newTicket, openForm, sendBack } from "../forms.js";

/** It cannot be taken back, so the very text that is to be frozen is shown first. @param {string} id */
export async function acceptAdr(id) {
  const { shown, entity, hidden, version: seen } = await request(id);
  const { supersedes } = entity.adr;
  const body = html`
    <p class="cause">${shown.title}</p>
    ${shown.sections.map(({ title, prose }) => html`${title && html`<h3>${title}</h3>`}<${Prose} of=${prose} />`)}
    <${Hidden} of=${hidden} />
    ${supersedes && html`<p>It will replace <${IdLink} id=${supersedes} />.</p>`}
    <p class="hint">An accepted decision is frozen. After that it can only be superseded, deprecated or given errata.</p>`;
  return ask({ title: `Accept ${id}`, body, verb: "Accept", accept: () => act({ action: "accept", id, seen }) });
}

/** @param {{verb: string, id: string, seen: string}} props */
export function Deprecate({ verb, id, seen }) {
  const form = { title: `${verb} ${id}`, verb, action: { action: "deprecate", id, seen } };
  return html`<${Button} onClick=${() => openForm("withText", form)}>${verb}<//>`;
}

function Edit({ onClick }) {
  useKeys({ e: onClick });
  return html`<${Button} onClick=${onClick}>Edit<//>`;
}

/** Arrow keys change a menu's value at once, so the move waits for its button. */
function StatusMenu({ ticket, version }) {
  const [choice, setChoice] = useState(/** @type {{status: string, seen: string} | null} */ (null));
  const onChange = (event) => setChoice(event.target.value === ticket.status ? null : { status: event.target.value, seen: version });
  async function move() {
    if (choice) await moveTo(ticket.id, choice.status, choice.seen);
    setChoice(null);
  }
  return html`
    <${Select} aria-label="Status" options=${Object.entries(STATUSES)} value=${choice?.status ?? ticket.status} onChange=${onChange} />
    ${choice && html`<${Button} kind="primary" onClick=${move}>Move<//>`}`;
}

function TicketActions({ entity: ticket, source, seen }) {
  const { id } = ticket;
  const cancel = () => openForm("withText", { title: `Cancel ${id}`, verb: "Cancel ticket", action: { action: "cancel", id, seen } });
  return html`
    ${ticket.status === "blocked" && html`<${Button} kind="primary" onClick=${() => sendBack(id, seen)}>Send back<//>`}
    <${StatusMenu} ticket=${ticket} version=${seen} />
    <${Edit} onClick=${() => openForm("editTicket", { ticket, source })} />
    <${Button} onClick=${() => openForm("editSource", { id, source })}>Edit markdown<//>
    ${ticket.claim && html`<${Button} onClick=${() => act({ action: "release", id, seen })}>Release<//>`}
    ${ticket.status !== "done" && html`<${Button} onClick=${cancel}>Cancel ticket<//>`}`;
}

function EpicActions({ entity: { id }, source }) {
  return html`
    <${Edit} onClick=${() => openForm("editSource", { id, source })} />
    <${Button} onClick=${newTicket}>New ticket<//>`;
}

function AdrActions({ entity: { id, status }, source, seen }) {
  if (status === "proposed") {
    return html`
      <${Button} kind="primary" onClick=${() => acceptAdr(id)}>Accept<//>
      <${Deprecate} verb="Reject" id=${id} seen=${seen} />
      <${Edit} onClick=${() => openForm("editSource", { id, source })} />`;
  }
  const erratum = { title: `Correct ${id}`, verb: "Add", label: "The erratum", key: "erratum", operation: "adr amend", input: { id } };
  return html`
    <${Button} onClick=${() => openForm("withText", erratum)}>Add an erratum<//>
    ${status === "accepted" && html`
      <${Button} onClick=${() => openForm("newAdr", { supersedes: id })}>Supersede<//>
      <${Deprecate} verb="Deprecate" id=${id} seen=${seen} />`}`;
}

export function Actions({ view: { shown, entity, source, version } }) {
  const Own = { ticket: TicketActions, epic: EpicActions, adr: AdrActions }[shown.kind];
  return html`
    <div class="actions" data-shown=${`${shown.id} ${shown.standing}`}>
      <${Own} entity=${entity[shown.kind]} source=${source} seen=${version} />
    </div>`;
}
