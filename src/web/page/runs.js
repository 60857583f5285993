// The runs: what each is at, what it prints, what it costs, and the code that it has so far.
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";

import { html } from "./base/html.js";
import { Button, Chip, Empty, Heading, IdLink, Missing, Panel, sentence } from "./base/parts.js";
import { href } from "./base/route.js";
import { useView } from "./base/views.js";
import { age, cost, counted, printed } from "./base/words.js";
import { Facts } from "./entity/entity.js";
import { openForm, sendBack } from "./forms.js";
import { Diff } from "./review/diff.js";
import { useRuns } from "./waiting.js";

const OUTPUT_MILLISECONDS = 300;
const CODE_MILLISECONDS = 2000;
const STATES = {
  completed: ["completed", "good"],
  failed: ["failed", "bad"],
  stopped: ["stopped", ""],
  cancelled: ["cancelled", ""],
  input_required: ["asks you", "accent"],
  approval_required: ["asks you", "accent"],
};

function State({ of: run }) {
  const [word, tone] = run.live ? ["running", "note"] : (STATES[run.was_stopped ? "stopped" : run.state] ?? ["interrupted", "bad"]);
  return html`<${Chip} tone=${tone}>${word}<//>`;
}

/** The end of what a run printed. @param {{of: any, lines?: number}} props */
export function LastWords({ of: run, lines = 6 }) {
  const text = printed(run.last_words).split("\n").slice(-lines).join("\n");
  return text && html`<pre class="details">${text}</pre>`;
}

/** `list` is the view that the run is from. */
export function RunRow({ run, list: { titles, time } }) {
  const hasGoneWell = run.state === "completed";
  return html`
    <li data-shown=${run.id}>
      <span class="id">${run.id}</span>
      <${State} of=${run} />
      <a class="title" href=${href(run.id)}>${titles[run.ticket] ? `${run.ticket}: ${titles[run.ticket]}` : run.title}</a>
      <span class="hint">${[cost(run.usage), age(run.started_at, run.ended_at ?? time)].filter(Boolean).join(" · ")}</span>
      <div class="more">
        ${!hasGoneWell && run.task && html`<p><b>${run.phase}</b> ${run.task}</p>`}
        ${run.summary && (run.ticket || !hasGoneWell) && html`<p class="hint">${sentence(run.summary.split("\n")[0])}</p>`}
        ${!hasGoneWell && html`<${LastWords} of=${run} lines=${run.live ? 2 : 4} />`}
      </div>
    </li>`;
}

export function Runs() {
  const { data: list, refusal } = useRuns();
  if (!list) return html`<${Missing} refusal=${refusal} />`;
  const group = (title, holds) => {
    const runs = list.runs.filter(holds);
    return runs.length > 0 && html`<${Panel} title=${title}><ul class="rows">${runs.map((run) => html`<${RunRow} key=${run.id} run=${run} list=${list} />`)}</ul><//>`;
  };
  return html`
    <${Heading} title="Runs" />
    ${list.total === 0 && html`<${Empty}>${sentence("Nothing has run in this clone. `git runnrr run --queue` begins.")}<//>`}
    ${group("Running", (run) => run.live)}
    ${group("Waiting", (run) => !run.live && !run.ended_at)}
    ${group("Ended", (run) => run.ended_at)}
    ${list.total > list.runs.length && html`<p class="hint">And ${counted(list.total - list.runs.length, "older run")}.</p>`}`;
}

/** It follows the end of the output, unless the reader has scrolled up. */
function Output({ text }) {
  const element = useRef(/** @type {HTMLElement | null} */ (null));
  const box = element.current;
  const follows = !box || box.scrollHeight - box.scrollTop - box.clientHeight < 40;
  useLayoutEffect(() => void (follows && element.current?.scrollTo(0, element.current.scrollHeight)), [text]);
  return html`<pre class="output" tabindex="0" ref=${element}>${printed(text)}</pre>`;
}

function Step({ step, isLive, isLast }) {
  const state = step.ending ?? (isLive ? "running" : "interrupted");
  const tone = step.passed ? "good" : step.ending || !isLive ? "bad" : "note";
  return html`
    <details class="step" open=${isLast || !step.passed}>
      <summary><b>${step.phase}</b> <code>${step.what}</code> <${Chip} tone=${tone}>${step.passed ? "ok" : state}<//></summary>
      ${step.output ? html`<${Output} text=${step.output} />` : html`<p class="hint">It has printed nothing.</p>`}
    </details>`;
}

function Code({ run }) {
  const { data, refusal } = useView(`code-${run.id}`, { every: () => run.live && CODE_MILLISECONDS });
  const written = JSON.stringify(data?.files);
  const groups = useMemo(() => [{ title: "The code so far", files: data?.files ?? [] }], [written]);
  if (!data) return html`<${Missing} refusal=${refusal} />`;
  return data.files.length > 0 ? html`<${Diff} groups=${groups} />` : run.ticket && html`<${Empty}>No code has changed.<//>`;
}

function RunActions({ run, ticket }) {
  const stop = { title: `Stop ${run.id}`, verb: "Stop", key: "reason", isOptional: true, action: { action: "stop_run", run: run.id } };
  const label = run.ticket ? `Why? ${run.ticket} is blocked with this, and its code stays.` : "Why?";
  const isBlocked = ticket?.shown.standing === "blocked";
  return html`
    <div class="actions" data-shown=${`${run.id} ${run.live}`}>
      ${run.needs.length > 0 && html`<a href=${href("inbox")}>It waits for you in the inbox</a>`}
      ${!run.ended_at && html`<${Button} onClick=${() => openForm("withText", { ...stop, label })}>Stop<//>`}
      ${isBlocked && html`<${Button} kind="primary" onClick=${() => sendBack(run.ticket, ticket.version)}>Send back<//>`}
      ${ticket?.shown.stage && html`<a href=${href(`review-${run.ticket}`)}>Review its work</a>`}
    </div>`;
}

/** `name` is a run's id, or `run-` and a ticket's for its newest run. @param {{name: string}} props */
export function Run({ name }) {
  const { data: run, refusal } = useView(name, { every: (run) => run.live && OUTPUT_MILLISECONDS });
  const { data: ticket } = useView(run?.ticket);
  if (!run) return html`<${Missing} refusal=${refusal} />`;

  const facts = [
    ["Ticket", run.ticket && { id: run.ticket, word: ticket?.shown.stage ?? ticket?.shown.standing }],
    ["Task", run.task && { text: run.task }],
    ["Phase", run.phase && { text: run.phase }],
    ["Branch", run.branch && { code: run.branch }],
    ["Cost", { text: cost(run.usage) || "None reported" }],
    ["Agent", { text: run.agent }],
    ["Began", { time: run.started_at }],
    ["Time", { text: age(run.started_at, run.ended_at ?? run.time) }],
  ];
  const step = (step, place) => html`<${Step} key=${step.number} step=${step} isLive=${run.live} isLast=${place === run.steps.length - 1} />`;
  return html`
    <${Heading} title=${ticket?.shown.title ?? run.title} above=${html`<${IdLink} id=${run.id} /> <${State} of=${run} />`}>
      <${RunActions} run=${run} ticket=${ticket} />
    <//>
    <div class="entity">
      <div class="body">
        ${run.summary && html`<${Panel} tone=${run.state === "failed" && "bad"}><p class="cause">${sentence(run.summary)}</p><//>`}
        <${Panel} title="Steps">
          ${run.left_out > 0 && html`<p class="hint">${counted(run.left_out, "earlier step")}: <code>git runnrr runs ${run.id}</code></p>`}
          ${run.steps.length > 0 ? run.steps.map(step) : html`<p class="hint">None has begun.</p>`}
        <//>
      </div>
      <aside aria-label="Facts"><${Facts} of=${facts.filter(([, value]) => value).map(([label, value]) => ({ label, values: [value] }))} /></aside>
    </div>
    <${Code} run=${run} />`;
}
