// Approving, asking for changes and landing. Each names the version that was reviewed.
import { operate } from "../base/acting.js";
import { Field, ask } from "../base/dialogs.js";
import { html } from "../base/html.js";
import { useKeys } from "../base/keys.js";
import { Button } from "../base/parts.js";
import { go, href } from "../base/route.js";
import { useView } from "../base/views.js";
import { counted } from "../base/words.js";
import { tellQueued } from "../forms.js";
import { land } from "../landing.js";
import { keyOf } from "./comments.js";

function approve({ id, title, version: seen, delivery }, comments) {
  const unsent = comments.written().length;
  const body = html`
    <p class="cause">${title}</p>
    ${delivery.flags.length > 0 && html`<p>This clears: ${delivery.flags.map((flag) => flag.kind).join(", ")}.</p>`}
    ${unsent > 0 && html`<p class="hint">Your ${counted(unsent, "comment")} will not be sent.</p>`}`;
  async function accept() {
    const answer = await operate("review", { id, approve: true, seen });
    if (answer) comments.clear();
    return answer;
  }
  ask({ title: `Approve ${id}`, body, verb: "Approve", accept });
}

function ListedComments({ comments }) {
  const row = (comment) => html`
    <li key=${keyOf(comment)}>
      <code>${comment.path}:${comment.line}</code><span class="title">${comment.text}</span>
      <${Button} kind="quiet" onClick=${() => comments.remove(comment)}>Remove<//>
    </li>`;
  return html`<ul class="rows">${comments.use().filter((comment) => comment.text.trim()).map(row)}</ul>`;
}

function askForChanges({ id, version: seen }, comments) {
  const hasComments = comments.written().length > 0;
  const body = html`
    <${Field} label=${hasComments ? "Anything else" : "What has to change"} name="changes" rows="4" required=${!hasComments} autofocus />
    <${ListedComments} comments=${comments} />
    <p class="hint">The next worker reads this first. Ctrl+Enter sends it.</p>`;
  async function accept({ changes }) {
    const written = comments.written();
    const answer = await operate("review", { id, seen, comments: written, changes: changes.trim() || (written.length > 0 ? null : "") });
    if (!answer) return;
    comments.clear();
    tellQueued(id);
    return answer;
  }
  ask({ title: `Ask for changes to ${id}`, body, verb: "Send", initial: { changes: "" }, draft: `changes ${id}`, accept });
}

export function Verdicts({ review, comments }) {
  const { id, version, delivery } = review;
  const count = comments.use().filter((comment) => comment.text.trim()).length;
  const others = useView("inbox").data?.reviews.filter((ticket) => ticket.id !== id) ?? [];
  const next = others.find((ticket) => ticket.id > id) ?? others[0];
  const keys = {
    a: delivery.stage === "review" && (() => approve(review, comments)),
    r: delivery.submission && (() => askForChanges(review, comments)),
    l: delivery.stage === "landable" && (() => land([review], version)),
    "]": next && (() => go(href(`review-${next.id}`))),
  };
  useKeys(keys);

  const button = (key, kind, label) => keys[key] && html`<${Button} kind=${kind} onClick=${keys[key]}>${label}<kbd aria-hidden="true">${key}</kbd><//>`;
  if (!Object.values(keys).some(Boolean)) return null;
  return html`
    <div class="verdicts actions" data-shown=${`${id} ${delivery.stage}`}>
      ${button("a", "primary", "Approve")}
      ${button("l", "primary", "Land")}
      ${button("r", "", "Ask for changes")}
      ${count > 0 && html`<span class="hint">with ${counted(count, "comment")}</span>`}
      ${button("]", "quiet next", "Next review")}
    </div>`;
}
