// What waits for a person: reviews, requests, questions, approvals, interrupted runs, clashes and proposed decisions.
import { load } from "./data.js";
import { act, dialog, field } from "./dialogs.js";
import { h } from "./dom.js";
import { acceptAdr, deprecateButton, quickForm } from "./entity.js";
import { button, chip, empty, explained, idLink, panel, sentence, visible, when, withLinks } from "./parts.js";
import { isReadOnly } from "./route.js";

export async function waitingCount() {
  if (isReadOnly()) return 0;
  const { runs, reviews, requests, clashes, proposed } = await load("inbox");
  return runs.flatMap((run) => run.needs).length + reviews.length + requests.length + clashes.length + proposed.length;
}

function questionView({ id: request, version: seen, prompt, choices, schema }) {
  const answer = (answer) => act({ action: "answer", request, seen, answer });
  return [
    h("p.cause", {}, prompt),
    schema && h("pre.details", {}, `JSON Schema: ${JSON.stringify(schema)}`),
    choices.length > 0 ? h("div.actions", {}, choices.map((choice) => button(choice, () => answer(choice)))) : quickForm("Your answer", "Answer", answer),
  ];
}

function approvalView({ id: request, version: seen, why, grant }) {
  const body = field("Why not? The run is told. You may leave this empty.", h("input", { name: "reason", autofocus: true }));
  const deny = () => dialog({ title: `Deny ${request}`, body, verb: "Deny", accept: ({ reason }) => act({ action: "deny", request, seen, reason: reason || null }) });
  return [
    h("p.cause", {}, "This needs approval, for ", withLinks(why.replace(/:(\d+)$/, ", line $1"))),
    h("pre.details", {}, visible(`${grant.action}: ${grant.text}`)),
    Object.entries(grant.values).map(([name, value]) => [h("p.hint", {}, `With ${name}:`), h("pre.details", {}, visible(value))]),
    h("p.hint", {}, grant.directory === "." ? "At the top of the worktree." : `In the folder ${visible(grant.directory)}.`),
    h("div.actions", {}, button("Approve once", () => act({ action: "approve", request, seen, once: true }), "primary"), !grant.is_single && button("Approve from now on", () => act({ action: "approve", request, seen })), button("Deny", deny)),
  ];
}

function interruptionView(run, need) {
  const ways = { done: "It took effect", retry: "Do it again", fail: "Count it as failed" };
  const reconciling = Object.entries(ways).map(([how, label]) => button(label, () => act({ action: "reconcile", run: run.id, how })));
  const goOn = button("Go on", () => act({ action: "take_up", run: run.id }), "primary");
  return [h("p.cause", {}, sentence(need.message)), h("div.actions", {}, run.state === "dispatching" ? reconciling : goOn, button("End the run", () => act({ action: "cancel_run", run: run.id })))];
}

function needView(run, need, title) {
  const { request } = need;
  const body = !request ? interruptionView(run, need) : request.kind === "question" ? questionView(request) : approvalView(request);
  const head = h("div.who", {}, chip(request?.kind ?? "interrupted", "accent"), " ", h("b", {}, request?.id ?? run.id), " ", withLinks(run.title), title && `: ${title}`, ` · ${run.agent} · `, when(request?.asked_at ?? run.started_at));
  return h("article.panel", { "data-key": request?.id ?? run.id }, head, body);
}

function requestView({ id: request, by, at, asks_to, title, reason, diff }) {
  const body = field("Why not? You may leave this empty.", h("input", { name: "reason", autofocus: true }));
  const deny = () => dialog({ title: `Deny ${request}`, body, verb: "Deny", accept: ({ reason }) => act({ action: "deny", request, reason: reason || null }) });
  return h(
    "article.panel",
    { "data-key": request },
    h("div.who", {}, chip("request", "accent"), " ", h("b", {}, request), ` · ${by} · `, when(at)),
    h("p.cause", {}, withLinks(`Asks to ${asks_to}`), title && `: ${title}`),
    reason && h("p", {}, visible(reason)),
    diff && h("pre.details", {}, visible(diff)),
    h("div.actions", {}, button("Approve", () => act({ action: "approve", request }), "primary"), button("Deny", deny)),
  );
}

function reviewRow({ id, title, flags }) {
  return h("li", { "data-key": id }, idLink(id), h("span.title", {}, title), flags.map((flag) => chip(flag.kind, "note")));
}

function clashView({ clash, standing }) {
  const side = (title, text, verb, take) => h("div", {}, h("h3", {}, title), h("pre.details", {}, text), button(verb, () => act({ action: "resolve", id: clash.id, path: clash.path, take })));
  const head = h("div.who", {}, chip("clash", "bad"), " ", idLink(clash.id), ` Two clones changed its ${clash.field}.`);
  return h("article.panel", { "data-key": clash.path }, head, h("div.halves", {}, side("What stands", standing, "Keep this", false), side(`What ${clash.agent} had`, clash.other, "Take this", true)));
}

function runRow(run) {
  const [state, tone] = run.live ? ["running", "note"] : [run.state, { completed: "good", failed: "bad" }[run.state]];
  return h("li", { "data-key": run.id }, h("span.id", {}, run.id), chip(state, tone), h("span.title", {}, withLinks(run.title), h("div.hint", {}, sentence(run.summary ?? ""))), when(run.ended_at ?? run.started_at));
}

export async function inboxView() {
  if (isReadOnly()) return [empty("The inbox is only for the present.")];
  const { runs, recent, reviews, requests, clashes, proposed, warnings } = await load("inbox");
  const titles = await Promise.all(runs.map((run) => run.ticket && load(run.ticket).then((view) => view.entity.ticket.title, () => null)));
  const others = recent.filter((run) => run.needs.length === 0);
  const proposal = (adr) => h("li", { "data-key": adr.id }, idLink(adr.id), h("span.title", {}, adr.title), button("Accept", () => acceptAdr(adr.id)), deprecateButton("Reject", adr.id));
  return [
    h("header.heading", {}, h("h1", {}, "Inbox")),
    (await waitingCount()) === 0 && empty("Nothing is waiting for you."),
    runs.map((run, place) => run.needs.map((need) => needView(run, need, titles[place]))),
    reviews.length > 0 && panel("Waiting for review", h("ul.rows", {}, reviews.map(reviewRow))),
    requests.map(requestView),
    clashes.map(clashView),
    proposed.length > 0 && panel("Proposed decisions", h("ul.rows", {}, proposed.map(proposal))),
    warnings.length > 0 && panel("Files that need attention", warnings.map((warning) => [h("code", {}, warning.path), explained(warning)])),
    others.length > 0 && panel("Recent runs", h("ul.rows", {}, others.map(runRow))),
  ];
}
