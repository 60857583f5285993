// The board: what is moving, what is stuck, what waits for you, and what "done" rests on.
import { load } from "./data.js";
import { moveTo } from "./dialogs.js";
import { h } from "./dom.js";
import { newEpic, newTicket, select } from "./forms.js";
import { waitingCount } from "./inbox.js";
import { PRIORITIES, STATUSES, age, button, chip, empty, progressBar, word } from "./parts.js";
import { href, hrefWith, isExport, isReadOnly, redraw, route } from "./route.js";

const CARDS_AT_ONCE = 40;
const EPICS_AT_ONCE = 6;

const STAGE_TONES = { review: "note", landable: "good", returned: "bad" };
const isSubmitted = (card) => card.stage === "review" || card.stage === "landable";
const isExcused = (card) => card.criteria_waived + card.criteria_dropped > 0 || card.resolution === "imported";
const GLANCES = {
  moving: { label: "moving", tone: "note", holds: (card) => card.status === "in-progress" && !card.stuck && !card.is_parked && !isSubmitted(card) },
  stuck: { label: "stuck", tone: "bad", holds: (card) => card.stuck },
  proven: { label: "done with proof", tone: "good", holds: (card) => card.status === "done" && card.criteria_proven > 0 },
  excused: { label: "done with exceptions", tone: "note", holds: (card) => card.status === "done" && isExcused(card) },
};

/** How many cards each column has been asked to show. */
const lengths = {};
let showsAllEpics = false;
/** The card in the air. @type {any} */
export let dragged = null;

export function criteriaChips(card) {
  const isMet = card.criteria_done === card.criteria_total;
  return [
    card.stage && chip(card.stage, STAGE_TONES[card.stage], "Its stage on the way to the target"),
    ...(card.flags ?? []).map((flag) => chip(flag.kind, "note", flag.detail)),
    card.criteria_total > 0 && chip(`${isMet ? "☑" : "☐"} ${card.criteria_done}/${card.criteria_total}`, "plain", "Criteria that are met"),
    card.criteria_proven > 0 && chip(`${card.criteria_proven} proven`, "good", "Their commands have passed"),
    card.criteria_failed > 0 && chip(`${card.criteria_failed} failed`, "bad", "Their commands failed when they last ran"),
    card.criteria_waived > 0 && chip(`${card.criteria_waived} waived`, "note"),
    card.criteria_dropped > 0 && chip(`${card.criteria_dropped} dropped`, "note", "Removed or reworded while open"),
    card.resolution === "imported" && chip("imported unmet", "note", "It arrived closed, with open criteria"),
    card.resolution === "cancelled" && word("cancelled"),
  ];
}

/** Arrows go from card to card, and with Shift they take the card along. */
async function onCardKey(event, card) {
  const [across, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? [];
  if (across === undefined || event.altKey) return;
  event.preventDefault();
  const [statuses, element] = [Object.keys(STATUSES), event.currentTarget];
  const beside = statuses[statuses.indexOf(card.status) + across];
  if (event.shiftKey) return across && beside && !isReadOnly() && moveTo(card.id, beside);
  const columns = [...document.querySelectorAll(".cards")].map((list) => [...list.querySelectorAll("a")]).filter((list) => list.length);
  const column = columns.findIndex((list) => list.includes(element));
  const [cards = [], row] = [columns[column + across], columns[column].indexOf(element) + down];
  cards[Math.max(0, Math.min(row, cards.length - 1))]?.focus();
}

function cardView(card, now, epicTitles) {
  const ondragstart = (event) => ((dragged = card), event.dataTransfer.setData("text/plain", card.id));
  const ondragend = () => ((dragged = null), redraw());
  const attributes = { href: href(card.id), "data-key": card.id, class: card.stuck && "stuck", draggable: String(!isReadOnly()) };
  const [isOpen, waits] = [card.status !== "done", card.waiting_for.map((wait) => wait.id)];
  return h(
    "a.card",
    { ...attributes, ondragstart, ondragend, onkeydown: (event) => onCardKey(event, card) },
    h("span.top", {}, h("span.id", {}, card.id), isOpen && card.priority !== "medium" && word(card.priority)),
    h("span.title", { dir: "auto" }, card.title),
    card.claim && h("span.claim", { title: "Who has claimed it, and for how long" }, h("b", {}, card.claim.agent), ` ${age(card.claim.since, now)}`),
    card.is_parked && h("span.parked", {}, "Waits for you in the inbox"),
    card.stuck && h("span.why", {}, card.stuck),
    h(
      "span.chips",
      {},
      criteriaChips(card),
      waits.length > 0 && chip(`after ${waits[0]}${waits.length > 1 ? ` +${waits.length - 1}` : ""}`, "", `It waits for ${waits.join(", ")}`),
      isOpen && !card.claim && card.owner && chip(card.owner, "plain", "Owner"),
      isOpen && card.epic && chip(epicTitles.get(card.epic) ?? card.epic, "plain", "Epic"),
    ),
  );
}

function columnView(status, cards, view) {
  const length = lengths[status] ?? CARDS_AT_ONCE;
  const isTarget = () => dragged && dragged.status !== status;
  const ondragover = (event) => isTarget() && (event.preventDefault(), event.currentTarget.classList.add("target"));
  const ondragleave = (event) => event.currentTarget.classList.remove("target");
  const ondrop = (event) => isTarget() && (event.preventDefault(), moveTo(dragged.id, status));
  const more = () => ((lengths[status] = length * 3), redraw());
  return h(
    "section.column",
    // A handler that returns false would allow the drop.
    { "data-key": status, class: cards.length === 0 && "vacant", "aria-label": STATUSES[status], ondragover: (event) => void ondragover(event), ondragleave, ondrop },
    h("h2", { class: `is-${status}` }, STATUSES[status], h("span.count", {}, cards.length.toLocaleString("en"))),
    h("div.cards", {}, cards.slice(0, length).map(view), cards.length > length && button(`Show more of ${cards.length - length}`, more, "more")),
  );
}

function glances(cards, waiting) {
  const tile = (count, label, tone, link, isOn = false) =>
    h("a.tile", { href: link, class: count > 0 && tone, "aria-current": isOn && "true" }, h("b", {}, count.toLocaleString("en")), label);
  const tiles = Object.entries(GLANCES).map(([name, { label, tone, holds }]) => {
    const isOn = route().given.only === name;
    return tile(cards.filter(holds).length, label, tone, hrefWith({ only: !isOn && name }), isOn);
  });
  if (!isReadOnly()) tiles.splice(2, 0, tile(waiting, "waiting for you", "accent", href("inbox")));
  return h("div.tiles", {}, tiles);
}

function epicsView(epics) {
  const rank = (epic) => (epic.progress.total === 0 ? 3 : ["active", "planned", "done"].indexOf(epic.status));
  const sorted = [...epics].sort((one, other) => rank(one) - rank(other));
  const view = (epic) => h("a.epic", { href: href(epic.id), title: epic.title }, h("span.title", {}, epic.title), progressBar(epic.progress));
  const toggle = button(showsAllEpics ? "Fewer" : `All ${epics.length} epics`, () => ((showsAllEpics = !showsAllEpics), redraw()), "quiet");
  return epics.length > 0 && h("div.epics", {}, sorted.slice(0, showsAllEpics ? undefined : EPICS_AT_ONCE).map(view), epics.length > EPICS_AT_ONCE && toggle);
}

function toolbar(cards, epics) {
  const { given } = route();
  const distinct = (values) => [...new Set(values.filter(Boolean))].sort();
  const filter = (name, label, options) => {
    const onchange = (event) => location.assign(hrefWith({ [name]: event.target.value }));
    return select({ "aria-label": label, "data-key": name, class: given[name] && "on", onchange }, [["", label], ...options], given[name]);
  };
  const oninput = (event) => location.replace(hrefWith({ q: event.target.value }));
  return h(
    "div.toolbar",
    {},
    h("input", { type: "search", id: "search", placeholder: isExport ? "Search titles" : "Search titles, text and logs", "aria-label": "Search", value: given.q ?? "", oninput }),
    filter("epic", "Any epic", epics.map((epic) => [epic.id, epic.title])),
    filter("who", "Anyone", distinct(cards.flatMap((card) => [card.owner, card.claim?.agent]))),
    filter("tag", "Any tag", distinct(cards.flatMap((card) => card.tags))),
    filter("priority", "Any priority", PRIORITIES),
    Object.keys(given).some((name) => name !== "at") && h("a.clear", { href: href("board") }, "Clear"),
    !isReadOnly() && h("span.actions", {}, button("New epic", newEpic), button("New ticket", newTicket, "primary")),
  );
}

export async function boardView() {
  const { q = "", epic, who, tag, priority, only } = route().given;
  const [board, found, waiting] = await Promise.all([load("board"), q.trim() && !isExport && load("search", { q }), waitingCount()]);
  const [cards, ids, words] = [board.columns.flatMap((column) => column.tickets), new Set(found?.ids), q.toLowerCase().split(/\s+/)];
  const isFound = (card) => ids.has(card.id) || words.every((part) => `${card.id} ${card.title}`.toLowerCase().includes(part));
  const matches = (card) =>
    (!epic || card.epic === epic) &&
    (!who || card.owner === who || card.claim?.agent === who) &&
    (!tag || card.tags.includes(tag)) &&
    (!priority || card.priority === priority) &&
    (!q || isFound(card));
  const isShown = (card) => matches(card) && (GLANCES[only]?.holds ?? Boolean)(card);
  const parked = new Set(isReadOnly() ? [] : (await load("inbox")).runs.map((run) => run.ticket));
  for (const card of cards) card.is_parked = parked.has(card.id);
  const epicTitles = new Map(board.epics.map((epic) => [epic.id, epic.title]));
  const columns = board.columns.map(({ status, tickets }) => columnView(status, tickets.filter(isShown), (card) => cardView(card, board.time, epicTitles)));
  return [
    glances(cards.filter(matches), waiting),
    epicsView(board.epics.filter((it) => !epic || it.id === epic)),
    toolbar(cards, board.epics),
    cards.length === 0 && empty("There are no tickets yet."),
    cards.length > 0 && !cards.some(isShown) && empty("No ticket matches."),
    h("div.columns", {}, columns),
  ];
}
