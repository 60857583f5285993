// A click acts only on what was shown.
import assert from "node:assert/strict";
import { test } from "node:test";

import { opened } from "./opened.mjs";

const PARKED = "for n in 1 2; do r create T --task \"cli: touch ran$n\"; r run $n --agent bot$n || true; done";

test("a second click does not approve the card that has slid under the pointer", async (t) => {
  const { page, sh } = await opened(t, PARKED, { view: "inbox" });
  const { x, y } = await page.getByRole("button", { name: "Approve once" }).first().boundingBox();
  await page.mouse.click(x + 9, y + 9);
  await page.locator("article[data-moved]", { hasText: "ran2" }).waitFor();
  await page.mouse.click(x + 10, y + 9);
  await page.locator("article:not([data-moved])", { hasText: "ran2" }).waitFor();
  assert.equal(sh("ls ran*"), "ran1\n");

  await page.mouse.click(x + 10, y + 9);
  await page.getByText("Nothing is waiting").waitFor();
});

test("a double click opens one dialog", async (t) => {
  const { page } = await opened(t, "r create Login", { view: "TICKET-001" });
  await page.getByRole("button", { name: "Edit", exact: true }).dblclick();
  await page.getByLabel("Title").waitFor();
  assert.equal(await page.locator("dialog").count(), 1);
});

test("accepting or rejecting a decision that has changed is refused", async (t) => {
  const { page, sh, press, shown, dialog, closed } = await opened(t, "r adr create A --context C --decision 'Seen <!-- Aside -->'", { view: "inbox" });
  const status = () => JSON.parse(sh("r describe ADR-1 --json")).adr.status;
  await press("Accept");
  await dialog("Accept").getByText("Seen").waitFor();
  await dialog("Accept").getByText("<!-- Aside -->").waitFor();
  sh("r adr update 1 --decision Unseen");
  await press("Accept");
  await shown("has changed since you looked");
  await press("Close");
  await closed();
  assert.equal(status(), "proposed");

  await press("Reject");
  await page.getByLabel("Why?").fill("No");
  sh("r adr accept 1");
  await dialog("Reject").getByRole("button", { name: "Reject" }).click();
  await shown("has changed since you looked");
  assert.equal(status(), "accepted");
});

test("a card that was finished while it was held is not reopened by the drop", async (t) => {
  const { page, card, sh, shown, ticket } = await opened(t, "r create Login");
  await card(1, "todo").dispatchEvent("dragstart", { dataTransfer: await page.evaluateHandle(() => new DataTransfer()) });
  sh("r start 1; r done 1");
  await page.waitForResponse(/api\/board/);
  await page.getByRole("region", { name: "In progress" }).dispatchEvent("drop");
  await shown("has changed since you looked");
  assert.equal(ticket(1).status, "done");
});

test("the status menu moves nothing until it is confirmed", async (t) => {
  const { page, git, press, ticket } = await opened(t, "r create Login", { view: "TICKET-001" });
  const before = git("rev-parse", "runnrr");
  await page.getByLabel("Status").focus();
  for (const key of ["ArrowDown", "ArrowUp", "ArrowUp"]) await page.keyboard.press(key);
  await press("Move");
  await page.getByText("todo → backlog").waitFor();
  assert.deepEqual([git("rev-parse", "runnrr~"), ticket(1).status], [before, "backlog"]);
});

test("a form does not follow the reader into the past", async (t) => {
  const { page, visit, press, shown, closed } = await opened(t, "r create Login; r log 1 Later");
  await visit("#/board?at=runnrr~1");
  await page.waitForURL(/at=[0-9a-f]{40}/);
  await page.getByRole("link", { name: "Back to the present" }).click();
  await press("New ticket");
  await page.getByLabel("Title").fill("Unwanted");
  await page.evaluate(() => history.back());
  await shown("Read-only");
  await closed();
});

test("several tickets change in one commit, and none if one has changed", async (t) => {
  const { page, card, sh, git, press, shown, ticket, closed } = await opened(t, "r create A; r create B; r create C");
  const select = async (numbers) => {
    for (const number of numbers) await card(number, "todo").press("x");
    await press("Change…");
    await page.getByRole("dialog").getByLabel("Priority").selectOption("high");
    await page.getByLabel("Tags to add").fill("needs review, UX");
  };
  await card(3, "todo").press("x");
  await shown("1 selected");
  sh("r start 3");
  await page.getByText("1 selected").waitFor({ state: "detached" });
  await select([1, 2]);
  sh("r update 2 --title Other");
  await press("Change");
  await shown("TICKET-002 has changed");
  await press("Close");
  await closed();

  await press("Change…");
  await press("Change");
  await shown("Changed 2 tickets");
  assert.deepEqual([1, 2, 3].map((id) => [ticket(id).priority, ...ticket(id).tags].join()), ["high,needs-review,ux", "high,needs-review,ux", "medium"]);
  assert.match(git("log", "-1", "--format=%s", "runnrr"), /^2 tickets/);
});
