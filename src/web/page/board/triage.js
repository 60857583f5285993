// Changing the selected tickets at once. That is one commit, and a refusal of one changes none.
import { operate } from "../base/acting.js";
import { Field, ask, toast } from "../base/dialogs.js";
import { html } from "../base/html.js";
import { Button } from "../base/parts.js";
import { PRIORITIES, counted } from "../base/words.js";
import { EpicField, openForm, tagsIn } from "../forms.js";

/** @param {{ids: string[], seen: string, onSelectAll: () => void, onClear: () => void}} props */
export function Triage({ ids, seen, onSelectAll, onClear }) {
  const tickets = counted(ids.length, "ticket");
  async function send(change) {
    const answer = await operate("triage", { ids, seen, ...change });
    if (!answer) return;
    toast(`Changed ${counted(answer.changed_count, "ticket")}.`);
    onClear();
    return answer;
  }

  function change() {
    const body = html`
      <div class="row">
        <${Field} label="Priority" name="priority" options=${[["", "As it is"], ...PRIORITIES]} autofocus />
        <${EpicField} none="As it is" />
        <${Field} label="Owner" name="owner" />
      </div>
      <div class="row">
        <${Field} label="Tags to add" name="add_tags" />
        <${Field} label="Tags to remove" name="remove_tags" />
        <${Field} label="Due" name="due" type="date" />
        <${Field} label="Deferred until" name="defer_until" type="date" />
      </div>`;
    function accept({ add_tags, remove_tags, ...fields }) {
      const given = Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
      return send({ update: { id: "", ...given, add_tags: tagsIn(add_tags), remove_tags: tagsIn(remove_tags) } });
    }
    ask({ title: `Change ${tickets}`, body, verb: "Change", initial: { priority: "" }, draft: "triage", accept });
  }

  async function cancel() {
    const form = { title: `Cancel ${tickets}`, verb: "Cancel them", key: "reason", operation: "triage", input: { ids, seen, cancel: true } };
    if (await openForm("withText", form)) onClear();
  }
  return html`
    <div class="triage actions" role="group" aria-label="Selected tickets">
      <b>${ids.length} selected</b>
      <${Button} kind="primary" onClick=${change}>Change…<//>
      <${Button} onClick=${() => send({ status: "todo" })}>Move to To do<//>
      <${Button} onClick=${() => send({ status: "backlog" })}>Move to Backlog<//>
      <${Button} onClick=${cancel}>Cancel tickets…<//>
      <${Button} kind="quiet" onClick=${onSelectAll}>Select all on show<//>
      <${Button} kind="quiet" onClick=${onClear}>Select none<//>
    </div>`;
}
