// What waits for a person: reviews, requests, questions, approvals, interrupted runs, clashes and proposed decisions.
import { QuickForm, act } from "./base/acting.js";
import { html } from "./base/html.js";
import { Button, Chip, Empty, Explained, Heading, IdLink, Missing, Panel, Prose, TicketRow, When, sentence, withLinks } from "./base/parts.js";
import { href } from "./base/route.js";
import { useView } from "./base/views.js";
import { visible } from "./base/words.js";
import { Deprecate, acceptAdr } from "./entity/actions.js";
import { openForm } from "./forms.js";
import { LastWords } from "./runs.js";
import { useRuns, useWaiting } from "./waiting.js";

/** One thing to decide. `shown` names it and its version. */
const Item = ({ kind, tone = "accent", shown, about, children }) => html`
  <article class="panel" data-shown=${shown}>
    <div class="who"><${Chip} tone=${tone}>${kind}<//> ${about}</div>
    ${children}
  </article>`;

/** @param {string} request @param {string} [seen] */
function deny(request, seen) {
  const form = { title: `Deny ${request}`, verb: "Deny", label: "Why not? You may leave this empty.", key: "reason", isOptional: true };
  return openForm("withText", { ...form, action: { action: "deny", request, seen } });
}

/** A value of a ticket's front matter or of a schema, in words. */
function inWords(value) {
  if (value === null || value === "") return "nothing";
  if (Array.isArray(value)) return value.map(inWords).join(", ") || "nothing";
  if (typeof value !== "object") return String(value);
  return Object.entries(value).map(([key, inner]) => `${key}: ${inWords(inner)}`).join("; ");
}

function Question({ id: request, version: seen, prose, choices, schema }) {
  const answer = (answer) => act({ action: "answer", request, seen, answer });
  const offered = choices.length > 0 ? choices : (schema?.enum?.map(String) ?? (schema?.type === "boolean" ? ["true", "false"] : []));
  return html`
    <${Prose} of=${prose} />
    ${schema && offered.length === 0 && html`<p class="hint">The answer has to be of ${inWords(schema)}.</p>`}
    ${offered.length > 0
      ? html`<div class="actions">${offered.map((choice) => html`<${Button} onClick=${() => answer(choice)}>${choice}<//>`)}</div>`
      : html`<${QuickForm} name=${`answer ${request}`} label="Your answer" verb="Answer" onSend=${answer} />`}`;
}

function Approval({ id: request, version: seen, why, grant }) {
  return html`
    <p class="cause">This needs approval, for ${withLinks(why.replace(/:(\d+)$/, ", line $1"))}</p>
    <pre class="details">${visible(`${grant.action}: ${grant.text}`)}</pre>
    ${Object.entries(grant.values).map(([name, value]) => html`<p class="hint">With ${name}:</p><pre class="details">${visible(value)}</pre>`)}
    <p class="hint">${grant.directory === "." ? "At the top of the worktree." : `In the folder ${visible(grant.directory)}.`}</p>
    <div class="actions">
      <${Button} kind="primary" onClick=${() => act({ action: "approve", request, seen, once: true })}>Approve once<//>
      ${!grant.is_single && html`<${Button} onClick=${() => act({ action: "approve", request, seen })}>Approve from now on<//>`}
      <${Button} onClick=${() => deny(request, seen)}>Deny<//>
    </div>`;
}

function Interruption({ run, need }) {
  const decide = (action, more) => () => act({ action, run: run.id, seen: run.version, ...more });
  const ways = Object.entries({ done: "It took effect", retry: "Do it again", fail: "Count it as failed" });
  return html`
    <p class="cause">${sentence(need.message)}</p>
    ${run.task && html`<p><b>${run.phase}</b> ${run.task}</p>`}
    <${LastWords} of=${run} />
    <div class="actions">
      ${run.state === "dispatching"
        ? ways.map(([how, label]) => html`<${Button} onClick=${decide("reconcile", { how })}>${label}<//>`)
        : html`<${Button} kind="primary" onClick=${decide("take_up")}>Go on<//>`}
      <${Button} onClick=${decide("cancel_run")}>End the run<//>
    </div>`;
}

/** `progress` is the same run as the list of runs has it, with what it printed. */
function Need({ run, need, progress, title }) {
  const { request } = need;
  const about = html`
    <${IdLink} id=${run.id} /> ${withLinks(run.title)}${title && `: ${title}`} · ${run.agent} · <${When} time=${request?.asked_at ?? run.started_at} />`;
  const Asked = request?.kind === "question" ? Question : Approval;
  return html`
    <${Item} kind=${request?.kind ?? "interrupted"} shown=${request ? `${request.id} ${request.version}` : `${run.id} ${progress?.version}`} about=${about}>
      ${request ? html`<${Asked} ...${request} />` : progress && html`<${Interruption} run=${progress} need=${need} />`}
    <//>`;
}

function Request({ id: request, by, at, asks_to, title, reason, diff, act: kind, about }) {
  return html`
    <${Item} kind="request" shown=${request} about=${html`<b>${request}</b> · ${by} · <${When} time=${at} />`}>
      <p class="cause">${withLinks(`Asks to ${asks_to}`)}${title && `: ${title}`}</p>
      ${reason && html`<p>${visible(reason)}</p>`}
      ${diff && html`<pre class="details">${visible(diff)}</pre>`}
      <div class="actions">
        <${Button} kind="primary" onClick=${() => act({ action: "approve", request })}>Approve<//>
        <${Button} onClick=${() => deny(request)}>Deny<//>
        ${kind === "approve" && html`<a href=${href(`review-${about}`)}>Review its work</a>`}
      </div>
    <//>`;
}

function Clash({ clash, standing, values, why_not_taken, seen }) {
  const resolve = (take) => () => act({ action: "resolve", id: clash.id, path: clash.path, take, seen });
  const value = ({ prose, source, data }) => {
    if (prose) return html`<${Prose} of=${prose} />`;
    return source === undefined ? html`<p>${withLinks(inWords(data))}</p>` : html`<pre class="details">${source}</pre>`;
  };
  return html`
    <${Item} kind="clash" tone="bad" shown=${`${clash.path} ${standing}`} about=${html`<${IdLink} id=${clash.id} /> Two clones changed its ${clash.field}.`}>
      <div class="halves">
        <div><h2>What stands</h2>${value(values[0])}<${Button} onClick=${resolve(false)}>Keep this<//></div>
        <div>
          <h2>What ${clash.agent} had</h2>
          ${value(values[1])}
          ${why_not_taken ? html`<p class="hint">It cannot be taken: ${sentence(why_not_taken)}</p>` : html`<${Button} onClick=${resolve(true)}>Take this<//>`}
        </div>
      </div>
    <//>`;
}

const Rows = ({ title, items, row }) => items.length > 0 && html`<${Panel} title=${title}><ul class="rows">${items.map(row)}</ul><//>`;

/** All that waits, without a heading. The first screen shows it too. */
export function Waiting({ inbox }) {
  const { commit: seen } = inbox;
  const list = useRuns().data;
  const needs = inbox.runs.flatMap((run) => run.needs.map((need) => {
    const progress = list?.runs.find((other) => other.id === run.id);
    return html`<${Need} key=${need.request?.id ?? run.id} run=${run} need=${need} progress=${progress} title=${list?.titles[run.ticket]} />`;
  }));
  const review = (ticket) => html`<${TicketRow} key=${ticket.id} of=${ticket} page=${`review-${ticket.id}`} shown=${ticket.id} />`;
  const proposal = ({ id, title }) => html`
    <li key=${id} data-shown=${`${id} ${title}`}>
      <${IdLink} id=${id} /><span class="title">${title}</span>
      <span class="actions"><${Button} onClick=${() => acceptAdr(id)}>Accept<//><${Deprecate} verb="Reject" id=${id} seen=${seen} /></span>
    </li>`;
  const held = ({ ticket, issue }) => html`
    <li key=${ticket}><${IdLink} id=${ticket} /><span class="title">${sentence(`A stranger wrote on issue ${issue}. \`git runnrr inbox\` shows it.`)}</span></li>`;
  const pull = ({ id, title, url }) => html`<li key=${id}><${IdLink} id=${id} /><span class="title">${title}</span><code>${url}</code></li>`;
  return html`
    <${Rows} title="Waiting for review" items=${inbox.reviews} row=${review} />
    ${needs}
    ${inbox.requests.map((request) => html`<${Request} key=${request.id} ...${request} />`)}
    ${inbox.clashes.map((it) => html`<${Clash} key=${it.clash.path} ...${it} seen=${seen} />`)}
    <${Rows} title="Proposed decisions" items=${inbox.proposed} row=${proposal} />
    <${Rows} title="Pull requests to merge" items=${inbox.pull_requests} row=${pull} />
    <${Rows} title="Held back from agents" items=${inbox.held} row=${held} />
    ${inbox.warnings.length > 0 && html`
      <${Panel} title="Files that need attention">${inbox.warnings.map((warning) => html`${warning.path && html`<code>${warning.path}</code>`}<${Explained} of=${warning} />`)}<//>`}`;
}

export function Inbox() {
  const { data: inbox, refusal } = useView("inbox");
  const { waiting } = useWaiting();
  if (!inbox) return html`<${Missing} refusal=${refusal} />`;
  const trusted = ({ text, directory, by, at }) => html`
    <li key=${`${directory} ${text}`} data-shown=${text}>
      <code class="title">${visible(text)}</code><span class="hint">${by}, <${When} time=${at} /></span>
      <${Button} onClick=${() => act({ action: "distrust", text })}>Revoke<//>
    </li>`;
  return html`
    <${Heading} title="Inbox" />
    ${waiting === 0 && html`<${Empty}>Nothing is waiting for you.<//>`}
    <${Waiting} inbox=${inbox} />
    <${Rows} title="Commands that run without asking" items=${inbox.trusted} row=${trusted} />`;
}
