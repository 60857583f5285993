// Watching a scripted queue, and stepping in.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import { NIGHT, opened } from "./opened.mjs";

const SLOW = "r create 'Keep the basket' --criterion 'cli: `true`'";

test("a live run shows its task, output and uncommitted code, stays in view, and can be stopped", async (t) => {
  const { page, sh, visit, press, shown, ticket, inBackground } = await opened(t, `${NIGHT}; ${SLOW}`, { view: "runs" });
  inBackground("run", "--queue", "--trust");
  await shown("Reading the basket's code");
  sh("echo '- [ ] cli: true' >../quick.md; for n in $(seq 52); do r run ../quick.md --redo --no-verify; done");
  await shown("older run");
  assert.match(sh("r runs"), /running[^\n]*TICKET-004/);

  await page.getByRole("link", { name: "TICKET-004: Keep the basket" }).click();
  await page.getByRole("region", { name: "The code so far" }).getByText("shop/basket.py").waitFor();
  assert.match(await page.getByLabel("Facts").innerText(), /Task\s+Keep the basket\s+Phase\s+execute\s+Branch\s+ticket\/TICKET-004/);
  const [, last] = /(\d+)$/.exec(await page.locator(".output").innerText());
  await shown(`part ${Number(last) + 3}`);

  await press("Stop");
  await page.getByRole("textbox").fill("Wrong approach");
  await press("Stop");
  await page.getByRole("button", { name: "Send back" }).waitFor();
  assert.match(ticket(4).blocked_reason, /Wrong approach/);
  await visit("#/home");
  await shown("Wrong approach");
});

test("a crash shows its error, cost and code, and a note sends the ticket back to a worker", async (t) => {
  const { page, sh, press, closed } = await opened(t, NIGHT, { view: "run-TICKET-003" });
  await page.locator(".line", { hasText: "def charge" }).waitFor();
  assert.match(await page.locator("main").innerText(), /exited with 2[^]*KeyError: PAYMENT_URL[^]*Cost\s+\$0\.25/);
  await press("Send back");
  await page.getByRole("textbox").fill("Read the address from settings.py");
  await press("Send back");
  await closed();
  sh(`echo 'cat "$1" >>~/prompts; exit 1' >~/spy; r run --queue --worker "sh $HOME/spy" || true`);
  assert.match(sh("cat ~/prompts"), /Read the address from settings\.py/);
});

test("a killed run shows its task and output, and ending it ends its worker and leaves the ticket stuck", async (t) => {
  const worker = `echo 'echo Halfway; while :; do echo . >>~/beats; sleep 0.05; done' >~/w; git config runnrr.worker "sh $HOME/w"`;
  const { page, sh, visit, card, press, shown, inBackground } = await opened(t, `r create Ship --task 'Pack it'; ${worker}`, { view: "runs" });
  const run = inBackground("run", "1");
  await shown("Halfway");
  run.kill("SIGKILL");
  await once(run, "exit");

  await visit("#/inbox");
  await page.locator("article", { hasText: /Pack it[^]*Halfway/ }).waitFor();
  await press("End the run");
  await shown("Nothing is waiting");
  assert.equal(sh("wc -l <~/beats"), sh("sleep 0.3; wc -l <~/beats"));
  await visit("#/board");
  await card(1, "in-progress").getByText("RUN-1 ended").waitFor();
  await page.getByRole("link", { name: "1 stuck" }).waitFor();
});
