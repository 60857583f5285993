// The board: what is moving, what is stuck, what waits for you, and what "done" rests on.
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { classes, html } from "../base/html.js";
import { useKeys } from "../base/keys.js";
import { Button, Empty, Missing } from "../base/parts.js";
import { href, isReadOnly, route } from "../base/route.js";
import { about } from "../base/server.js";
import { useView } from "../base/views.js";
import { STATUSES, grouped } from "../base/words.js";
import { moveTo } from "../forms.js";
import { useWaiting } from "../waiting.js";
import { Card, cardElement, isSubmitted } from "./card.js";
import { Epics, GLANCES, Glances, Toolbar, useMatcher } from "./filters.js";
import { Triage } from "./triage.js";

const CARDS_AT_ONCE = 40;
/** About a screenful is drawn first. */
const FIRST_CARDS = 10;
const COLUMNS = { backlog: "Backlog", todo: "To do", "in-progress": "In progress", review: "In review", landable: "Landable", blocked: "Blocked", done: "Done" };

/** How the board was left, so that coming back finds it the same. */
const place = { address: "", at: "", focused: "", scrolled: new Map(), lengths: new Map() };

/** The board with its last filters, in the same past or present. */
export const boardAddress = () => (place.address && place.at === (route.get().given.at ?? "") ? place.address : href("board"));

function Column({ name, cards, board }) {
  const [length, setLength] = useState(place.lengths.get(name) ?? FIRST_CARDS);
  useEffect(() => {
    const timer = setTimeout(() => setLength((length) => Math.max(length, CARDS_AT_ONCE)), 100);
    return () => clearTimeout(timer);
  }, []);
  const [isTarget, setIsTarget] = useState(false);
  place.lengths.set(name, length);
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => void (place.scrolled.has(name) && list.current?.scrollTo(0, place.scrolled.get(name))), []);

  // Only submitting and approving lead to a stage.
  const takesDrop = () => board.lifted.current && name in STATUSES && board.lifted.current.card.status !== name;
  function onDragOver(event) {
    if (!takesDrop()) return;
    event.preventDefault();
    setIsTarget(true);
  }
  function onDrop(event) {
    setIsTarget(false);
    if (!takesDrop()) return;
    event.preventDefault();
    board.move(board.lifted.current.card, name);
  }
  return html`
    <section class=${classes("column", cards.length === 0 && "vacant", isTarget && "target")} data-key=${name} aria-label=${COLUMNS[name]}
      onDragOver=${onDragOver} onDragLeave=${() => setIsTarget(false)} onDrop=${onDrop}>
      <h2 class=${`is-${name}`}>${COLUMNS[name]} <span class="count">${cards.length.toLocaleString("en")}</span></h2>
      <ul class="cards" ref=${list} onScroll=${(event) => place.scrolled.set(name, event.target.scrollTop)}>
        ${cards.slice(0, length).map((card) => html`<${Card} key=${card.id} card=${card} board=${board} />`)}
        ${cards.length > length && html`
          <li><${Button} kind="more" onClick=${() => setLength(length * 3)}>Show more of ${cards.length - length}<//></li>`}
      </ul>
    </section>`;
}

/** On a phone the columns stand one below the other. */
function Jumps({ names, byColumn }) {
  const jump = (name) => document.querySelector(`.column[data-key="${name}"]`)?.scrollIntoView();
  const filled = names.filter((name) => byColumn.has(name));
  return html`<div class="jumps">${filled.map((name) => html`<${Button} onClick=${() => jump(name)}>${COLUMNS[name]} ${byColumn.get(name).length}<//>`)}</div>`;
}

/** A card that has changed its column is a new element, and so is every card after a visit elsewhere. */
function useFocusOnCard() {
  const focused = document.activeElement?.closest(".card")?.getAttribute("data-key");
  const isArriving = useRef(true);
  useLayoutEffect(() => {
    const wanted = focused ?? (isArriving.current && place.focused);
    if (wanted && document.activeElement === document.body) cardElement(wanted)?.focus({ preventScroll: isArriving.current && innerWidth > 640 });
    isArriving.current = false;
  });
}

function Columns({ view: current }) {
  // While a card is in the air the board stands still, and the drop names the commit that it showed.
  const lifted = useRef(/** @type {any} */ (null));
  const [, redraw] = useState({});
  const view = lifted.current?.view ?? current;

  const { waiting, parked, liveRuns } = useWaiting();
  // A card is selected as it stood, and drops out of the selection when someone moves it.
  const [marks, setMarks] = useState(new Set());
  const markOf = (card) => `${card.id} ${card.status} ${card.stage}`;
  const cards = useMemo(() => view.columns.flatMap((column) => column.tickets), [view]);
  const { only, epic } = route.get().given;
  const matching = cards.filter(useMatcher());
  const shown = GLANCES[only] ? matching.filter((card) => GLANCES[only].holds(card, parked)) : matching;
  // A ticket that a filter hides is not changed unseen.
  const selected = new Set(marks.size > 0 ? shown.filter((card) => marks.has(markOf(card))).map((card) => card.id) : []);
  useFocusOnCard();
  useKeys({ ArrowDown: () => cardElement()?.focus(), Escape: () => setMarks(new Set()) });

  const board = {
    ...{ time: view.time, parked, liveRuns, selected, lifted },
    epicTitles: new Map(view.epics.map((epic) => [epic.id, epic.title])),
    move: (card, status) => moveTo(card.id, status, view.commit),
    toggle: (card) => setMarks(new Set(selected.has(card.id) ? [...marks].filter((mark) => mark !== markOf(card)) : [...marks, markOf(card)])),
    lift(card) {
      lifted.current = card && { card, view };
      if (!card) redraw({});
    },
  };
  const byColumn = grouped(shown, (card) => (isSubmitted(card) ? card.stage : card.status));
  const hasStages = about.get().has_policy || cards.some(isSubmitted);
  const names = Object.keys(COLUMNS).filter((name) => hasStages || name in STATUSES);
  function selectAll() {
    const drawn = new Set([...document.querySelectorAll(".card")].map((card) => card.getAttribute("data-key")));
    setMarks(new Set(shown.filter((card) => drawn.has(card.id)).map(markOf)));
  }
  const noteFocus = (event) => void (place.focused = event.target.dataset.key ?? "");
  return html`
    <h1 class="unseen">Board</h1>
    <${Glances} cards=${matching} parked=${parked} waiting=${waiting} />
    <${Epics} epics=${view.epics.filter((it) => !epic || it.id === epic)} />
    <${Toolbar} cards=${cards} epics=${view.epics} />
    ${shown.length === 0 && html`<${Empty}>${cards.length === 0 ? "There are no tickets yet." : "No ticket matches."}<//>`}
    <${Jumps} names=${names} byColumn=${byColumn} />
    <div class="columns" onFocusIn=${noteFocus}>
      ${names.map((name) => html`<${Column} key=${name} name=${name} cards=${byColumn.get(name) ?? []} board=${board} />`)}
    </div>
    ${selected.size > 0 && !isReadOnly() && html`
      <${Triage} ids=${[...selected]} seen=${view.commit} onSelectAll=${selectAll} onClear=${() => setMarks(new Set())} />`}`;
}

export function Board() {
  const { data, refusal } = useView("board");
  place.address = location.hash;
  place.at = route.get().given.at ?? "";
  return data ? html`<${Columns} view=${data} />` : html`<${Missing} refusal=${refusal} />`;
}
