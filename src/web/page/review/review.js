// One ticket's work, with all that is needed to decide about it: flags first, and the change last.
import { useMemo, useRef, useState } from "preact/hooks";

import { html } from "../base/html.js";
import { Button, Chip, Empty, Heading, Hidden, IdLink, Missing, Panel, Prose, When, Word, rendered, sentence } from "../base/parts.js";
import { href } from "../base/route.js";
import { useView } from "../base/views.js";
import { cost, counted, printed } from "../base/words.js";
import { Checklist } from "../entity/checklist.js";
import { Returned } from "../entity/entity.js";
import { useRuns } from "../waiting.js";
import { commentsOn } from "./comments.js";
import { Diff } from "./diff.js";
import { Verdicts } from "./verdicts.js";

/** What an approval is about. A tick or a note changes none of it. */
function substance({ files, boxes, delivery, goal, hidden }) {
  const criteria = boxes.map((box) => [box.text, box.waived]);
  return JSON.stringify([delivery.submission?.patch, files, goal, criteria, hidden, delivery.flags]);
}

/** What is being read does not change under the reader: another submission waits until they ask for it. */
function useHeldStill(latest) {
  const held = useRef(latest);
  const [, redraw] = useState({});
  const isSame = useMemo(() => substance(latest) === substance(held.current), [latest, held.current.files]);
  if (isSame) held.current = { ...latest, files: held.current.files };
  else if (!latest.delivery.submission) held.current = latest;

  function showNewer() {
    held.current = latest;
    redraw({});
  }
  return { review: held.current, showNewer: held.current.version !== latest.version && showNewer };
}

const Returns = ({ of }) => html`
  <${Panel} title=${`It came back ${counted(of.length, "time")} before`} tone="bad">
    ${of.map(({ by, time, text }) => html`<div class="who"><b>${by}</b> <${When} time=${time} /></div><pre class="details">${printed(text)}</pre>`)}
  <//>`;

const Flags = ({ of, isApproved }) => html`
  <${Panel} title=${isApproved ? "What the approval covers" : "Why a person has to look"} tone=${isApproved ? "good" : "note"}>
    <ul class="rows">${of.map((flag) => html`<li><${Chip} tone="note">${flag.kind}<//><span class="title">${sentence(flag.detail)}</span></li>`)}</ul>
  <//>`;

function Criteria({ review: { id, criteria, boxes, failures, as_written } }) {
  const now = html`<${Checklist} of=${criteria} id=${id} boxes=${boxes} failures=${failures} />`;
  if (!as_written) return html`<${Panel} title="Criteria">${boxes.length > 0 ? now : html`<p class="hint">It has none.</p>`}<//>`;
  const isGone = ({ text }) => !boxes.some((box) => box.text === text && !box.waived);
  return html`
    <div class="halves">
      <${Panel} title="Criteria as written">
        <ul class="written">${as_written.map((it) => html`<li>${rendered(it.phrase)} ${isGone(it) && html`<${Chip} tone="bad">changed<//>`}</li>`)}</ul>
      <//>
      <${Panel} title="Criteria now">${now}<//>
    </div>`;
}

function Decision({ id, title, sections }) {
  const decision = sections.find((section) => /decision/i.test(section.title)) ?? sections.at(-1);
  return html`<h3><${IdLink} id=${id} /> ${title}</h3>${decision && html`<${Prose} of=${decision.prose} />`}`;
}

function groupsOf({ files, protected_files, test_files }) {
  // A file that was renamed is listed under both its names.
  const isAmong = (paths, file) => paths.some((path) => path === file.path || file.remarks.includes(`rename from ${path}`));
  const roleOf = (file) => (isAmong(protected_files, file) ? "protected" : isAmong(test_files, file) ? "test" : "code");
  const those = (role) => files.filter((file) => roleOf(file) === role);
  return [
    { title: "Protected files", tone: "bad", files: those("protected") },
    { title: "Code", files: those("code") },
    { title: "Tests", tone: "note", files: those("test") },
  ];
}

function Screen({ latest }) {
  const { review, showNewer } = useHeldStill(latest);
  const { id, delivery, adrs, files } = review;
  const { stage, submission, approval, landed, returned } = delivery;
  const comments = useMemo(() => commentsOn(id), [id]);
  const groups = useMemo(() => groupsOf(review), [files]);
  const run = useRuns().data?.runs.find((run) => run.ticket === id);

  const facts = [
    submission && html`${submission.by} submitted <code>${submission.commit.slice(0, 8)}</code> from <code>${submission.branch}</code>`,
    (stage === "landable" || landed) && approval && `approved by ${approval.by}`,
    landed && html`landed on <code>${landed.into}</code> as <code>${landed.commit.slice(0, 8)}</code>`,
    submission && review.on_target && "the target holds it already",
    cost(review.usage),
    run && html`<a href=${href(run.id)}>${run.id}</a>`,
  ].filter(Boolean);
  return html`
    <${Heading} title=${review.title} above=${html`<${IdLink} id=${id} /> <${Word} is=${stage ?? review.standing} />`}>
      <p class="hint">${facts.map((fact, place) => html`${place > 0 && " · "}${fact}`)}</p>
    <//>
    ${showNewer && html`
      <div class="banner bad newer" role="alert"><p>It has changed since you opened it.</p><${Button} onClick=${showNewer}>Show what it is now<//></div>`}
    ${delivery.flags.length > 0 && html`<${Flags} of=${delivery.flags} isApproved=${stage === "landable"} />`}
    ${returned && !submission ? html`<${Returned} of=${returned} />` : review.returns.length > 0 && html`<${Returns} of=${review.returns} />`}
    ${review.goal.length > 0 && html`<${Panel} title="Goal"><${Prose} of=${review.goal} /><//>`}
    <${Criteria} review=${review} />
    ${review.hidden.length > 0 && html`<${Panel}><${Hidden} of=${review.hidden} /><//>`}
    ${adrs.length > 0 && html`<${Panel} title="Decisions that govern it">${adrs.map((adr) => html`<${Decision} ...${adr} />`)}<//>`}
    ${files.length === 0 && html`<${Empty}>It changes no code.<//>`}
    <${Diff} key=${Boolean(submission)} groups=${groups} comments=${submission && comments} />
    <${Verdicts} review=${review} comments=${comments} />`;
}

/** @param {{name: string}} props */
export function Review({ name }) {
  const { data, refusal, isCurrent } = useView(name);
  // What is left from an earlier visit is not held still.
  const hasArrived = useRef(false);
  hasArrived.current ||= isCurrent;
  return data && hasArrived.current ? html`<${Screen} latest=${data} />` : html`<${Missing} refusal=${refusal} />`;
}
