// The forms that create and edit.
import { load } from "./data.js";
import { act, dialog, field, toast } from "./dialogs.js";
import { h } from "./dom.js";
import { PRIORITIES, STATUSES } from "./parts.js";
import { route } from "./route.js";

const TYPES = ["feature", "bug", "chore", "spike", "infra"];

const items = (text = "", separator = /[\s,]+/) => text.split(separator).map((item) => item.trim()).filter(Boolean);
const line = (label, name, value = "") => field(label, h("input", { name, value, autocomplete: "off" }));
const titleLine = (value = "") => field("Title", h("input", { name: "title", value, required: true, autofocus: true, autocomplete: "off" }));
const area = (label, name, value = "", rows = 4) => field(label, h("textarea", { name, rows }, value));

/** Each option is a value, or a value and its label. @param {Record<string, any>} attributes @param {any[]} options */
export function select(attributes, options, chosen = "") {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  if (chosen && !pairs.some(([value]) => value === chosen)) pairs.push([chosen, chosen]);
  return h("select", attributes, pairs.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

async function epicField(chosen) {
  const { epics } = await load("board");
  return field("Epic", select({ name: "epic" }, [["", "None"], ...epics.map((epic) => [epic.id, epic.title])], chosen));
}

/** The fields that need no code of their own here. Each is a line of text, or a date. */
async function extraFields(ticket = {}) {
  const { fields } = await load("catalogue");
  const input = ({ key, schema }) => h("input", { name: key, value: ticket[key] ?? "", type: schema.format === "date" ? "date" : "text", autocomplete: "off" });
  return h("div.row", {}, fields.filter((it) => it.settable).map((it) => field(it.label ?? it.key, input(it))));
}

function create(title, body, toAction) {
  const accept = async (values) => {
    const answer = await act(toAction(values));
    if (answer) toast(`Created ${answer.id}.`);
    return answer;
  };
  return dialog({ title, body, verb: "Create", accept });
}

export async function newTicket() {
  const statuses = ["todo", "backlog"].map((status) => [status, STATUSES[status]]);
  const body = [
    titleLine(),
    area("Goal", "goal"),
    area("Acceptance criteria, one on each line", "criteria", "", 3),
    h("div.row", {}, field("Status", select({ name: "status" }, statuses)), field("Priority", select({ name: "priority" }, PRIORITIES, "medium")), field("Type", select({ name: "type" }, TYPES))),
    h("div.row", {}, await epicField(route().given.epic), line("Tags", "tags"), line("Waits for", "blocked_by")),
    await extraFields(),
  ];
  return create("New ticket", body, ({ epic, tags, criteria, blocked_by, ...rest }) => {
    return { action: "create_ticket", ...rest, epic: epic || null, tags: items(tags), criteria: items(criteria, /\n/), blocked_by: items(blocked_by) };
  });
}

export function newEpic() {
  return create("New epic", [titleLine(), area("Goal", "goal")], (values) => ({ action: "create_epic", ...values }));
}

/** @param {string} [supersedes] */
export function newAdr(supersedes) {
  const body = [titleLine(), area("Context", "context"), area("Decision", "decision"), area("Consequences", "consequences", "", 2)];
  return create(supersedes ? `Supersede ${supersedes}` : "Propose a decision", body, (values) => ({ action: "create_adr", ...values, supersedes }));
}

/** @param {string} id @param {string} source */
export function editSource(id, source) {
  const body = h("textarea.source", { name: "text", rows: 24, autofocus: true, spellcheck: "false", "aria-label": "Markdown" }, source);
  // A form knows only one kind of line end.
  const asSaved = (text) => text.replace(/\r?\n/g, source.includes("\r\n") ? "\r\n" : "\n");
  return dialog({ title: `Edit ${id}`, body, verb: "Save", accept: ({ text }) => act({ action: "edit", id, base: source, text: asSaved(text) }) });
}

/** Only the fields that were changed are sent. @param {string} source */
export async function editTicket(ticket, source) {
  const shown = { ...ticket, tags: ticket.tags.join(" "), blocked_by: ticket.blocked_by.join(" ") };
  const effort = field("Effort", select({ name: "estimated_effort" }, ["1", "2", "3", "4", "5"], String(ticket.estimated_effort)));
  const body = [
    titleLine(ticket.title),
    area("Goal", "goal_text", ticket.goal_text ?? "", 7),
    area("Notes", "notes_text", ticket.notes_text ?? "", 3),
    h("div.row", {}, field("Priority", select({ name: "priority" }, PRIORITIES, ticket.priority)), field("Type", select({ name: "type" }, TYPES, ticket.type)), effort, line("Owner", "owner", ticket.owner ?? "")),
    h("div.row", {}, await epicField(ticket.epic), line("Tags", "tags", shown.tags), line("Waits for", "blocked_by", shown.blocked_by)),
    await extraFields(ticket),
  ];
  const read = { tags: items, blocked_by: items, estimated_effort: Number };
  const accept = (values) => {
    const changed = Object.entries(values).filter(([name, value]) => value.replaceAll("\r\n", "\n") !== String(shown[name] ?? ""));
    const fields = Object.fromEntries(changed.map(([name, value]) => [name, (read[name] ?? String)(value)]));
    return act({ action: "edit", id: ticket.id, base: source, fields });
  };
  return dialog({ title: `Edit ${ticket.id}`, body, verb: "Save", accept });
}
