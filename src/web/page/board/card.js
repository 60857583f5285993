// One card, and the keys that work on it.
import { classes, html } from "../base/html.js";
import { Chip, Grounds, Word } from "../base/parts.js";
import { href, isReadOnly } from "../base/route.js";
import { age } from "../base/words.js";

/** Where Shift and an arrow take a card. Blocking needs a reason, and has a key of its own. */
const BESIDE = {
  ArrowRight: { backlog: "todo", todo: "in-progress", "in-progress": "done", blocked: "done" },
  ArrowLeft: { todo: "backlog", "in-progress": "todo", blocked: "in-progress", done: "todo" },
};
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const isSubmitted = (card) => card.stage === "review" || card.stage === "landable";

/** The first, or that of this ticket. @returns {HTMLElement | null} */
export const cardElement = (id = "") => document.querySelector(id ? `.card[data-key="${CSS.escape(id)}"]` : ".card");

/** @param {HTMLElement} element @param {number[]} step */
function focusNeighbour(element, [across, down]) {
  const lists = [...document.querySelectorAll(".cards")].map((list) => [...list.querySelectorAll("a")]);
  const columns = lists.filter((cards) => cards.length > 0);
  const column = columns.findIndex((cards) => cards.some((card) => card === element));
  const row = columns[column].findIndex((card) => card === element) + down;
  const cards = columns[column + across] ?? [];
  cards[Math.max(0, Math.min(row, cards.length - 1))]?.focus();
}

/** `board` has what the cards share: the time, the epics' titles, the runs, and what can be done to a card. */
export function Card({ card, board }) {
  function onKeyDown(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const status = event.shiftKey ? BESIDE[event.key]?.[card.status] : event.key === "b" && "blocked";
    const mayChange = !isReadOnly() && !event.repeat;
    if (status && mayChange) board.move(card, status);
    else if (event.key === "x" && mayChange) board.toggle(card);
    else if (STEPS[event.key] && !event.shiftKey) focusNeighbour(event.currentTarget, STEPS[event.key]);
    else return;
    event.preventDefault();
  }
  function onDragStart(event) {
    event.dataTransfer.setData("text/plain", card.id);
    board.lift(card);
  }

  const isOpen = card.status !== "done";
  const waits = card.waiting_for.map((wait) => wait.id);
  const run = board.liveRuns.get(card.id);
  const page = isSubmitted(card) && !isReadOnly() ? `review-${card.id}` : card.id;
  return html`
    <li data-shown=${`${card.id} ${card.status}`}>
      <a class=${classes("card", card.stuck && "stuck")} href=${href(page)} data-key=${card.id} draggable=${!isReadOnly()}
        onKeyDown=${onKeyDown} onDragStart=${onDragStart} onDragEnd=${() => board.lift(null)}>
        <span class="top"><span class="id">${card.id}</span>${isOpen && card.priority !== "medium" && html`<${Word} is=${card.priority} />`}</span>
        <span class="title" dir="auto">${card.title}</span>
        ${card.claim && !isSubmitted(card) && html`
          <span class="claim" title="Who has claimed it, and for how long"><b>${card.claim.agent}</b> ${age(card.claim.since, board.time)}</span>`}
        ${board.parked.has(card.id) && html`<span class="parked">Waits for you in the inbox</span>`}
        ${card.stuck && html`<span class="why">${card.stuck}</span>`}
        <span class="chips">
          ${run && html`<${Chip} tone="accent" title=${run.task}>${run.phase ?? "starting"}<//>`}
          <${Grounds} of=${card} />
          ${waits.length > 0 && html`<${Chip} title=${`It waits for ${waits.join(", ")}`}>after ${waits[0]}${waits.length > 1 && ` +${waits.length - 1}`}<//>`}
          ${isOpen && !card.claim && card.owner && html`<${Chip} tone="plain" title="Owner">${card.owner}<//>`}
          ${isOpen && card.epic && html`<${Chip} tone="plain" title="Epic">${board.epicTitles.get(card.epic) ?? card.epic}<//>`}
        </span>
      </a>
      ${!isReadOnly() && html`
        <label class="pick">
          <input type="checkbox" tabindex="-1" aria-label=${`Select ${card.id}`} checked=${board.selected.has(card.id)} onChange=${() => board.toggle(card)} />
        </label>`}
    </li>`;
}
