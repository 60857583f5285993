// The lead's morning: the first screen, a review, and landing.
import assert from "node:assert/strict";
import { test } from "node:test";

import { NIGHT, opened } from "./opened.mjs";

const REVIEW = { view: "review-TICKET-001" };
const panel = (page, title) => page.locator(".panel", { has: page.getByRole("heading", { name: title }) });

test("the first screen tells what landed, what waits, what failed and why, and what it cost", async (t) => {
  const { page, press, shown } = await opened(t, NIGHT, { view: "home" });
  assert.match(await page.locator(".tiles").innerText(), /1\s+landed\s+1\s+waiting for you\s+1\s+failed or stuck\s+0\s+running\s+\$\d\.\d\d\s+spent/);
  assert.match(await panel(page, "What landed").innerText(), /Show tax/);
  assert.match(await panel(page, "Waiting for review").innerText(), /Rate-limit[^]*protected/);
  assert.match(await panel(page, "Failed or stuck").innerText(), /Retry failed[^]*exited with 2[^]*KeyError: PAYMENT_URL/);
  assert.match(await panel(page, "What it cost").innerText(), /for 2 tickets[^]*TICKET-003[^]*\$0\.25/);

  // History is dated to the second.
  await page.waitForTimeout(1100);
  await page.reload();
  await press("I have caught up");
  await shown("Nothing, in this time");
  await shown("Rate-limit");
});

test("a review has flags first, both versions of the criteria, the decision, and the files apart", async (t) => {
  const { page, card, visit } = await opened(t, NIGHT);
  await card(1, "review").click();
  await page.locator(".token-keyword").first().waitFor();
  const titles = ["Why a person has to look", "Goal", "Criteria as written", "Criteria now", "Decisions that govern it"];
  assert.deepEqual(await page.locator(".panel h2").allInnerTexts(), titles);
  assert.match(await panel(page, "Criteria as written").innerText(), /each account\s+changed/);
  assert.match(await panel(page, "Criteria now").innerText(), /exit 0 on tree[^]*each address/);
  assert.match(await panel(page, "Decisions that").innerText(), /Count failed attempts for each account/);
  for (const [group, file] of [["Protected files", ".github/ci.yml"], ["Code", "shop/login.py"], ["Tests", "tests/test_login.py"]]) {
    assert.deepEqual(await page.getByRole("region", { name: group }).locator("summary code").allInnerTexts(), [file]);
  }
  await visit("#/TICKET-001");
  await page.getByText("submitted", { exact: true }).waitFor();
});

test("a failed command's output stands under its criterion", async (t) => {
  const script = "r create Ship --criterion 'cli: `echo No such table; false`'; r start 1; r done 1 --trust || true";
  const { page } = await opened(t, script, REVIEW);
  assert.match(await page.locator(".boxes details").innerText(), /It exited with 1\s+No such table/);
});

test("comments made by keyboard outlast a reload, and reach the worker with their file and line", async (t) => {
  const { page, sh, shown, closed, dialog } = await opened(t, NIGHT, REVIEW);
  for (const key of "JJjjjjjc") await page.keyboard.press(key);
  await page.locator("textarea:focus").waitFor();
  await page.keyboard.type("Make this a setting");
  await page.reload();
  assert.equal(await page.getByLabel("Comment on shop/login.py:5").inputValue(), "Make this a setting");

  await page.keyboard.press("r");
  await dialog("Ask for changes").waitFor();
  await page.keyboard.type("Count by account.");
  await page.keyboard.press("Control+Enter");
  await closed();
  await shown("asked for changes");
  sh(`echo 'cat "$1" >>~/prompts; exit 1' >~/spy; r run --queue --worker "sh $HOME/spy" || true`);
  assert.match(sh("cat ~/prompts"), /Count by account\.\s+shop\/login\.py:5: Make this a setting\s+> MOST_ATTEMPTS = 5/);
});

test("the keyboard approves and lands, with live progress", async (t) => {
  const { page, sh, git, shown, dialog, ticket } = await opened(t, `${NIGHT}; r protect --check 'while [ -e ~/hold ]; do sleep 0.1; done'; touch ~/hold`, REVIEW);
  for (const [key, title, next] of [["a", "Approve", "approved by"], ["l", "Land", "check: while"]]) {
    await page.keyboard.press(key);
    await dialog(title).waitFor();
    await page.keyboard.press("Enter");
    await shown(next);
  }
  assert.equal(ticket(1).stage, "landable");
  sh("rm ~/hold");
  await page.getByLabel("Landing").getByText("landed on main").waitFor();
  assert.match(git("show", "main:shop/login.py"), /429/);
  assert.equal(ticket(1).status, "done");
});

test("another submission is neither shown nor approved unasked", async (t) => {
  const again = "r review 1 --changes More; git switch -q ticket/TICKET-001; r start 1; echo sneak >shop/sneak.py; git add .; git commit -qm More; r done 1 --reason Simpler";
  const { page, sh, press, shown, ticket, closed } = await opened(t, NIGHT, REVIEW);
  await page.getByRole("button", { name: "Approve" }).click();
  sh(again);
  await page.getByRole("dialog").getByRole("button", { name: "Approve" }).click();
  await shown("has changed since you looked");
  await press("Close");
  await closed();
  assert.equal(ticket(1).approval, undefined);

  await press("Show what it is now");
  await shown("shop/sneak.py");
  assert.match(await panel(page, "It came back 1 time before").innerText(), /More/);
  sh("echo more >>shop/sneak.py; git commit -qam Again; r done 1 --reason Simpler");
  await shown("It has changed since you opened it");
  assert.equal(await page.locator(".line", { hasText: /^2more$/ }).count(), 0);
  await press("Show what it is now");
  await page.locator(".line", { hasText: /^2more$/ }).waitFor();
});

test("with people, an approval is signed with the key, which the page never gets", async (t) => {
  const key = "ssh-keygen -q -t ed25519 -N '' -f ~/key; git config runnrr.signingKey ~/key; r protect --person ~/key.pub";
  const { page, sh, git, shown } = await opened(t, `${NIGHT}; ${key}`);
  const answers = [];
  page.on("response", (response) => answers.push(response.url()));
  await page.evaluate(() => (location.hash = "#/review-TICKET-001"));
  const signatures = () => git("ls-tree", "-r", "--name-only", "runnrr", ".signatures").split("\n").length;
  const before = signatures();
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Approve" }).click();
  await shown("approved by");
  assert.equal(signatures(), before + 1);
  sh("r verify");

  const readAgain = async (addresses) => {
    const headers = { authorization: `Bearer ${localStorage.getItem(`token ${localStorage.getItem("project")}`)}` };
    const texts = await Promise.all(addresses.map(async (address) => (await fetch(address, { headers })).text()));
    return texts.join() + JSON.stringify(localStorage);
  };
  const held = await page.evaluate(readAgain, [...new Set(answers)]);
  assert.match(held, /Rate-limit/);
  assert.equal(held.includes(sh("sed -n 3p ~/key").trim()), false);
});
