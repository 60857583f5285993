// Nothing typed is lost, and no link or key leads to a dead end.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { opened } from "./opened.mjs";

const TICKET = { view: "TICKET-001" };

test("typed text outlasts Back, a reload and a restart of the server", async (t) => {
  const { page, card, sh, press, restart, closed, ticket } = await opened(t, "r create Login --goal Old");
  await card(1, "todo").click();
  await page.getByLabel("Add a note").fill("Half a note");
  await page.evaluate(() => history.back());
  await card(1, "todo").and(page.locator(":focus")).click();
  await press("Edit");
  await page.getByLabel("Goal").fill("Half a goal");

  sh("r update 1 --title Theirs");
  await page.reload();
  assert.equal(await page.getByLabel("Goal").inputValue(), "Half a goal");
  await (await page.context().newPage()).goto(await restart());
  await page.bringToFront();
  await page.getByRole("alert").waitFor({ state: "detached" });
  await page.waitForResponse((response) => response.url().includes("about") && response.ok());
  await press("Save");
  await closed();
  assert.deepEqual([ticket(1).title, ticket(1).goal_text], ["Theirs", "Half a goal"]);
  assert.equal(await page.getByLabel("Add a note").inputValue(), "Half a note");
});

test("a note is not sent to another project that is served on the same port", async (t) => {
  const { page, project, sh, press, restart, dialog } = await opened(t, "r create Login; git init -q ../other; cd ../other; r create Theirs", TICKET);
  await page.getByLabel("Add a note").fill("Ours");
  const other = await page.context().newPage();
  await other.goto(await restart(join(project, "../other")));
  await other.getByRole("heading", { name: "Since" }).waitFor();
  await page.bringToFront();
  await press("Log");
  await dialog("Refused").getByText("another project is served here now: other").waitFor();
  assert.doesNotMatch(sh("cd ../other; r describe 1"), /Ours/);
});

test("an old link shuts no tab out, and a cut-off link is named", async (t) => {
  const { page, url, sh, shown } = await opened(t, "r create Login");
  const old = await page.context().newPage();
  await old.goto(`${url.origin}/#/board?token=${"0".repeat(32)}`);
  await old.locator(".card").waitFor();
  await page.bringToFront();
  sh("r create Second");
  await shown("Second");

  await old.evaluate(() => (localStorage.clear(), (location.hash = "#/board?token=0a1b…")));
  await old.getByText("This link is cut off").waitFor();
});

test("while the server hangs, a tick is not shown as saved", async (t) => {
  const { page, server, shown } = await opened(t, "r create Login --criterion A", TICKET);
  server().signal("SIGSTOP");
  await page.getByRole("checkbox").click();
  await shown("The server does not answer").finally(async () => {
    const isTicked = await page.getByRole("checkbox").isChecked();
    server().signal("SIGCONT");
    assert.equal(isTicked, false);
  });
  await page.locator("input:checked").waitFor();
});

test("the keyboard takes a card to Done, and a search finds an id or half a word", async (t) => {
  const script = "r create Style --goal Tailwind; for n in $(seq 11); do echo \"## T$n\"; done | r import plan -";
  const { page, card, press } = await opened(t, script);
  const found = (titles) => page.waitForFunction((titles) => [...document.querySelectorAll(".card .title")].map((it) => it.textContent).join() === titles, titles);
  for (const typed of ["TICKET-1", "tailw"]) {
    await page.locator("#search").fill("nothing");
    await found("");
    await page.locator("#search").fill(typed);
    await found("Style");
  }
  await card(1, "todo").press("Shift+ArrowRight");
  await card(1, "in-progress").press("Shift+ArrowRight");
  await card(1, "done").waitFor();

  await page.keyboard.type("nAt once");
  assert.equal(await page.getByLabel("Title").inputValue(), "At once");
  await press("Cancel");
});

test("a waiver can be taken back, an erratum added, and a ticket made in an epic", async (t) => {
  const script = "r epic create E; r create Login --criterion A; r waive 1 1 Later; r adr create D --context C --decision D; r adr accept 1";
  const { page, visit, press, shown, ticket, closed } = await opened(t, script, TICKET);
  await press("Take the waiver back");
  await page.getByRole("button", { name: "Waive", exact: true }).waitFor();

  await visit("#/ADR-001");
  await press("Add an erratum");
  await page.getByLabel("The erratum").fill("It is five");
  await press("Add");
  await shown("Errata");

  await visit("#/EPIC-001");
  await press("New ticket");
  await page.getByLabel("Title").fill("Part");
  await page.getByLabel("Acceptance criteria").fill("- [ ] Pasted");
  await press("Create");
  await closed();
  assert.deepEqual([ticket(2).epic, ticket(2).acceptance_criteria[0].text], ["EPIC-001", "Pasted"]);
});

test("a ticket shows what stands among its criteria, and its relatives", async (t) => {
  const steps = `sed -i 's/^- \\[ \\] A$/&\\n  1. First step\\n  2. Second step/' .runnrr/tickets/todo/TICKET-002.md`;
  const script = `r create Old; r create Login --criterion A --blocked-by 1; r create Next --blocked-by 2; r cancel 1 No; ${steps}`;
  const { page } = await opened(t, script, { view: "TICKET-002" });
  assert.deepEqual(await page.locator(".boxes ol li").allInnerTexts(), ["First step", "Second step"]);
  assert.match(await page.locator("main").innerText(), /Waiting for it\s+TICKET-003\s+Next[^]*Waits for\s+TICKET-001\s+cancelled/);
});
