// One ticket, epic or decision, with its timeline.
import { criteriaChips } from "./board.js";
import { load, request } from "./data.js";
import { chainView } from "./decisions.js";
import { act, actWithCause, dialog, moveTo } from "./dialogs.js";
import { grouped, h } from "./dom.js";
import { editSource, editTicket, newAdr, select } from "./forms.js";
import { STATUSES, age, button, chip, counted, explained, idLink, panel, progressBar, rendered, sentence, when, withLinks, word } from "./parts.js";
import { href, isExport, isReadOnly } from "./route.js";

const TONES = { finished: "good", proven: "good", failed: "bad", waived: "note", dropped: "note", overrode: "note", reopened: "note", committed: "accent" };

const sending = new WeakSet();

/** A one-line form that empties itself once `send` has succeeded. */
export function quickForm(placeholder, verb, send) {
  async function onsubmit(event) {
    event.preventDefault();
    const form = event.currentTarget;
    if (sending.has(form)) return;
    sending.add(form);
    if (await send(form.elements.text.value)) form.reset();
    sending.delete(form);
  }
  return h("form.quick", { onsubmit }, h("input", { name: "text", placeholder, "aria-label": placeholder, required: true, autocomplete: "off" }), h("button", {}, verb));
}

function boxView(id, box, number, phrase, task) {
  const which = { id, number, text: box.text };
  const onchange = (event) => act({ action: "mark", ...which, task, done: event.target.checked });
  const waive = () => actWithCause(`Waive criterion ${number}`, "Waive", { action: "waive", ...which });
  const { evidence: seen } = box;
  return h(
    "li",
    { "data-key": `${number} ${box.text}` },
    h("label", {}, h("input", { type: "checkbox", checked: box.done, disabled: isReadOnly(), onchange }), h("span", {}, rendered(phrase ?? [box.text]))),
    !task && !box.done && !box.waived && !isReadOnly() && button("Waive", waive, "quiet"),
    box.waived && h("p.ground", {}, chip("waived", "note"), " ", box.waived),
    seen && h("p.ground", {}, chip(seen.exit ? "failed" : "proven", seen.exit ? "bad" : "good"), ` exit ${seen.exit} on tree `, h("code", {}, seen.tree.slice(0, 8)), ", ", when(seen.at), seen.exit !== 0 && sentence(". `git runnrr runs` has its output.")),
    box.command && !seen && !box.waived && h("p.ground", {}, "Not run yet. It is ticked only by running its command."),
  );
}

function diffView(id, commit) {
  const tone = (line) => ({ "+": "added", "-": "removed", "@": "hunk" })[line[0]];
  const lines = ({ diff }) => [h("pre.diff", {}, diff.trimEnd().split("\n").map((line) => h("span", { class: tone(line) }, `${line}\n`)))];
  async function ontoggle({ target: details }) {
    if (details.children.length > 1) return;
    const place = details.appendChild(h("div"));
    place.append(h("div", {}, await request(`diff/${id}/${commit}`).then(lines, explained)));
  }
  return h("details", { "data-keep": true, ontoggle }, h("summary", { title: "Show the change" }, commit.slice(0, 8)));
}

function timelineView(id, { deeds, left_out }, canLog) {
  const happening = (deed) =>
    deed.prose ? h("div.prose", {}, rendered(deed.prose)) : h("p", {}, chip(deed.kind, TONES[deed.kind]), " ", sentence(deed.text));
  // What one commit did at one time is one entry.
  const entries = [...grouped(deeds, (deed) => `${deed.commit} ${deed.time} ${deed.agent}`)].map(([key, [first, ...rest]]) =>
    h("li", { "data-key": key, class: TONES[first.kind] }, h("div.who", {}, h("b", {}, first.agent), " ", when(first.time)), [first, ...rest].reverse().map(happening), !isExport && diffView(id, first.commit)),
  );
  return panel(
    "Timeline",
    canLog && quickForm("Add a note", "Log", (message) => act({ action: "log", id, message })),
    h("ol.timeline", {}, entries),
    left_out > 0 && h("p.hint", {}, `${counted(left_out, "older commit")}: `, h("code", {}, `git runnrr history ${id}`)),
  );
}

function facts(rows) {
  const filled = Object.entries(rows).filter(([, value]) => [value].flat().some(Boolean));
  return h("dl.facts", {}, filled.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

const tagLinks = (tags) => tags.map((tag) => h("a.chip", { href: href("board", { tag }) }, tag));

function ticketParts(ticket, view) {
  const { id, claim, acceptance_criteria: criteria } = ticket;
  const list = (boxes, phrases, task) => h("ul.boxes", {}, boxes.map((box, place) => boxView(id, box, place + 1, phrases[place], task)));
  const waits = new Map(ticket.waiting_for.map((wait) => [wait.id, wait.status ?? "missing"]));
  const onchange = (event) => moveTo(id, event.target.value, view.version);
  const mayGrow = !isReadOnly() && ticket.status !== "done";
  return {
    standing: ticket.resolution === "cancelled" ? "cancelled" : ticket.status,
    actions: [
      select({ "aria-label": "Status", onchange }, Object.entries(STATUSES), ticket.status),
      button("Edit", () => editTicket(ticket, view.source), "edit"),
      button("Edit markdown", () => editSource(id, view.source)),
      claim && button("Release", () => act({ action: "release", id, seen: view.version })),
      ticket.status !== "done" && button("Cancel ticket", () => actWithCause(`Cancel ${id}`, "Cancel ticket", { action: "cancel", id, seen: view.version })),
    ],
    panels: [
      (criteria.length > 0 || ticket.dropped.length > 0 || mayGrow) &&
        panel(
          "Acceptance criteria",
          list(criteria, view.criteria, false),
          ticket.dropped.map((text) => h("p.ground", {}, chip("dropped", "note"), " ", text)),
          mayGrow && quickForm("Add a criterion", "Add", (text) => act({ action: "add_criterion", id, text })),
        ),
      ticket.tasks.length > 0 && panel("Tasks", list(ticket.tasks, view.tasks, true)),
    ],
    facts: {
      Claim: claim && `${claim.agent}, for ${age(claim.since, view.time)}`,
      "Lease ends": claim?.until && when(claim.until),
      Priority: word(ticket.priority),
      Type: ticket.type,
      Effort: `${ticket.estimated_effort} of 5`,
      Owner: ticket.owner,
      ...Object.fromEntries(view.facts),
      Epic: ticket.epic && idLink(ticket.epic),
      Parent: ticket.parent && idLink(ticket.parent),
      "Waits for": ticket.blocked_by.map((other) => h("span", {}, idLink(other), " ", word(waits.get(other) ?? "done"))),
      Decisions: ticket.linked_adrs.map(idLink),
      Related: ticket.related.map(idLink),
      Tags: tagLinks(ticket.tags),
      Created: ticket.created_at && when(ticket.created_at),
      Source: ticket.source_id,
      Files: ticket.files.slice(0, 30).map((path) => h("code", {}, path)),
    },
  };
}

function epicParts(epic, view) {
  const row = (card) => h("li", { "data-key": card.id }, idLink(card.id), word(card.status), h("span.title", {}, card.title), h("span.chips", {}, criteriaChips(card)));
  return {
    standing: epic.status,
    actions: [button("Edit", () => editSource(epic.id, view.source), "edit")],
    panels: [panel("Tickets", h("ul.rows", {}, epic.tickets.slice(0, 200).map(row)), h("a", { href: href("board", { epic: epic.id }) }, "Show on the board"))],
    facts: { Progress: progressBar(epic.progress), Priority: word(epic.priority), Type: epic.type, Decisions: epic.linked_adrs.map(idLink), Tags: tagLinks(epic.tags) },
  };
}

/** It cannot be taken back, so it is asked first. */
export async function acceptAdr(id) {
  const { entity, version: seen } = await load(id);
  const { title, supersedes } = entity.adr;
  const body = [h("p.cause", {}, title), supersedes && h("p", {}, "It will replace ", idLink(supersedes), "."), h("p", {}, "An accepted decision is frozen. After that it can only be superseded, deprecated or given errata.")];
  return dialog({ title: `Accept ${id}`, body, verb: "Accept", accept: () => act({ action: "accept", id, seen }) });
}

export const deprecateButton = (verb, id) => button(verb, () => actWithCause(`${verb} ${id}`, verb, { action: "deprecate", id }));

async function adrParts(adr, view) {
  const chain = chainView((await load("decisions")).adrs, adr.id);
  const erratum = (entry) => h("p", {}, when(entry.timestamp), " ", withLinks(entry.message));
  const proposed = [button("Accept", () => acceptAdr(adr.id), "primary"), deprecateButton("Reject", adr.id), button("Edit", () => editSource(adr.id, view.source), "edit")];
  return {
    standing: adr.status,
    actions: { proposed, accepted: [button("Supersede", () => newAdr(adr.id)), deprecateButton("Deprecate", adr.id)] }[adr.status],
    panels: [adr.errata.length > 0 && panel("Errata", adr.errata.map(erratum)), chain && panel("Chain of supersession", chain)],
    facts: {
      Date: adr.date,
      Supersedes: adr.supersedes && idLink(adr.supersedes),
      "Superseded by": adr.superseded_by && idLink(adr.superseded_by),
      Governs: adr.paths.map((path) => h("code", {}, path)),
      Tickets: adr.linked_tickets.map(idLink),
      Epics: adr.linked_epics.map(idLink),
      Tags: adr.tags.map((tag) => chip(tag)),
    },
  };
}

/** @param {string} name */
export async function entityView(name) {
  const view = await load(name);
  const [[kind, entity]] = Object.entries(view.entity);
  const parts = await { ticket: ticketParts, epic: epicParts, adr: adrParts }[kind]?.(entity, view);
  const sections = view.sections.map(({ title, prose }) => panel(title, h("div.prose", {}, rendered(prose))));
  const isParked = !isReadOnly() && (await load("inbox")).runs.some((run) => run.ticket === entity.id);
  // A ticket's criteria matter more than its notes.
  const first = sections.splice(0, kind === "adr" ? Infinity : 1);
  return [
    h("header.heading", {}, h("p", {}, h("span.id", {}, entity.id), " ", word(parts?.standing)), h("h1", { dir: "auto" }, entity.title), !isReadOnly() && h("div.actions", {}, parts?.actions)),
    isParked && h("p.panel", {}, h("a", { href: href("inbox") }, "A run of this ticket waits for you in the inbox.")),
    h("div.entity", {}, h("div.body", {}, first, parts?.panels, sections, timelineView(entity.id, view.timeline, kind === "ticket" && !isReadOnly())), h("aside", {}, facts(parts?.facts))),
  ];
}
