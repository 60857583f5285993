// What narrows the board: the counts at its top, the epics, the search and the menus.
import { useMemo, useRef, useState } from "preact/hooks";

import { Select } from "../base/dialogs.js";
import { html } from "../base/html.js";
import { Button, Meter, Tile } from "../base/parts.js";
import { adjust, go, href, hrefWith, isExport, isReadOnly, route } from "../base/route.js";
import { useView } from "../base/views.js";
import { PRIORITIES } from "../base/words.js";
import { newTicket, openForm } from "../forms.js";
import { cardElement, isSubmitted } from "./card.js";

const EPICS_AT_ONCE = 6;

const isExcused = (card) => card.criteria_waived + card.criteria_dropped > 0 || card.resolution === "imported";
export const GLANCES = {
  moving: { label: "moving", tone: "note", holds: (card, parked) => card.status === "in-progress" && !card.stuck && !parked.has(card.id) && !isSubmitted(card) },
  stuck: { label: "stuck", tone: "bad", holds: (card) => card.stuck },
  proven: { label: "done with proof", tone: "good", holds: (card) => card.status === "done" && card.criteria_proven > 0 },
  excused: { label: "done with exceptions", tone: "note", holds: (card) => card.status === "done" && isExcused(card) },
};

/** Some trackers write `@codex`. @param {string | undefined} name */
const person = (name) => name?.replace(/^@/, "");

/** Gives whether a card matches the search and the menus. */
export function useMatcher() {
  const { q = "", epic, who, tag, priority } = route.get().given;
  const [, number, suffix = ""] = /^\s*(?:ticket-|#)?0*(\d+)(-[a-z]\w*)?\s*$/i.exec(q) ?? [];
  const { data } = useView(q.trim() && !number && !isExport && "search", { given: { q } });
  // The last answer stands until the next has come, so that cards do not flicker.
  const found = useRef(/** @type {string[]} */ ([]));
  found.current = q ? (data?.ids ?? found.current) : [];

  const ids = new Set(found.current);
  const words = q.toLowerCase().split(/\s+/);
  const hasNumber = new RegExp(`^TICKET-0*${number}(?!\\d)${suffix}`, "i");
  const isFound = (card) => (number ? hasNumber.test(card.id) : ids.has(card.id) || words.every((word) => card.title.toLowerCase().includes(word)));
  return (card) =>
    (!epic || card.epic === epic) &&
    (!who || [card.owner, card.claim?.agent].some((name) => person(name) === person(who))) &&
    (!tag || card.tags.includes(tag)) &&
    (!priority || card.priority === priority) &&
    (!q || isFound(card));
}

export function Glances({ cards, parked, waiting }) {
  const tiles = Object.entries(GLANCES).map(([name, { label, tone, holds }]) => {
    const isOn = route.get().given.only === name;
    const count = cards.filter((card) => holds(card, parked)).length;
    return html`<${Tile} count=${count} tone=${tone} href=${hrefWith({ only: !isOn && name })} isOn=${isOn}>${label}<//>`;
  });
  if (!isReadOnly()) tiles.splice(2, 0, html`<${Tile} count=${waiting} tone="accent" href=${href("inbox")}>waiting for you<//>`);
  return html`<div class="tiles">${tiles}</div>`;
}

export function Epics({ epics }) {
  const [showsAll, setShowsAll] = useState(false);
  const rank = (epic) => (epic.progress.total === 0 ? 3 : ["active", "planned", "done"].indexOf(epic.status));
  const shown = epics.toSorted((one, other) => rank(one) - rank(other)).slice(0, showsAll ? undefined : EPICS_AT_ONCE);
  if (epics.length === 0) return null;
  return html`
    <div class="epics">
      ${shown.map((epic) => html`
        <a key=${epic.id} class="epic" href=${href(epic.id)} title=${epic.title}><span class="title">${epic.title}</span><${Meter} ...${epic.progress} /></a>`)}
      ${epics.length > EPICS_AT_ONCE && html`
        <${Button} kind="quiet" onClick=${() => setShowsAll(!showsAll)}>${showsAll ? "Fewer" : `All ${epics.length} epics`}<//>`}
    </div>`;
}

function Menu({ name, label, options }) {
  const chosen = route.get().given[name] ?? "";
  const onChange = (event) => go(hrefWith({ [name]: event.target.value }));
  return html`<${Select} aria-label=${label} class=${chosen && "on"} options=${[["", label], ...options]} value=${chosen} onChange=${onChange} />`;
}

export function Toolbar({ cards, epics }) {
  const { given } = route.get();
  function distinct(valuesOf, spelled = (value) => value) {
    const values = new Set();
    for (const card of cards) for (const value of valuesOf(card)) if (value) values.add(spelled(value));
    return [...values].sort();
  }
  const people = useMemo(() => distinct((card) => [card.owner, card.claim?.agent], person), [cards]);
  const tags = useMemo(() => distinct((card) => card.tags), [cards]);
  function onKeyDown(event) {
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    cardElement()?.focus();
  }
  return html`
    <div class="toolbar">
      <input type="search" id="search" aria-label="Search" placeholder=${isExport ? "Search titles" : "Search titles, text and logs"}
        value=${given.q ?? ""} onInput=${(event) => adjust({ q: event.target.value })} onKeyDown=${onKeyDown} />
      <${Menu} name="epic" label="Any epic" options=${epics.map((epic) => [epic.id, epic.title])} />
      <${Menu} name="who" label="Anyone" options=${people} />
      <${Menu} name="tag" label="Any tag" options=${tags} />
      <${Menu} name="priority" label="Any priority" options=${PRIORITIES} />
      ${Object.keys(given).some((name) => name !== "at") && html`<a class="clear" href=${href("board")}>Clear</a>`}
      ${!isReadOnly() && html`
        <span class="actions">
          <${Button} onClick=${() => openForm("newEpic")}>New epic<//>
          <${Button} kind="primary" onClick=${newTicket}>New ticket<//>
        </span>`}
    </div>`;
}
