// The board, a ticket and the inbox, in a real headless browser.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { browser, opened } from "./opened.mjs";

test("a drag to done is refused with the reason, and allowed once the criterion is ticked", async (t) => {
  const { page, card, drag, press, shown, ticket, git } = await opened(t, "r create Login --criterion 'A 429'; r start 1");
  await drag(card(1, "in-progress"), "Done");
  assert.match(await page.getByRole("dialog").innerText(), /criteria incomplete[^]*☐ A 429/);
  assert.equal(ticket(1).status, "in-progress");
  await press("Close");
  await card(1, "in-progress").click();
  await page.getByLabel("A 429").click();
  await shown("ticked");
  await page.goBack();
  await drag(card(1, "in-progress"), "Done");
  await card(1, "done").waitFor();
  assert.match(git("log", "-1", "--format=%s", "runnrr"), /in-progress -> done/);
});

test("another's claim and a block each ask for a reason, but only where that helps", async (t) => {
  const { page, card, drag, press, ticket } = await opened(t, "r create Login --criterion A; r start 1 --agent other");
  await drag(card(1, "in-progress"), "Done");
  await page.getByRole("dialog", { name: "Refused" }).waitFor();
  await press("Close");
  await drag(card(1, "in-progress"), "Blocked");
  await page.getByLabel("Why?").fill("No server");
  await press("Block");
  await page.getByLabel("Reason, for the record").fill("They have left");
  await press("Do it anyway");
  await card(1, "blocked").getByText("Blocked: No server").waitFor();
  assert.equal(ticket(1).status, "blocked");
});

test("a command and a hand edit appear live, and half-typed text stays", async (t) => {
  const { page, card, sh, shown } = await opened(t, "r create Login");
  sh("r start 1 --agent agent-7");
  await card(1, "in-progress").getByText("agent-7").click();
  await page.getByLabel("Add a note").fill("Half");
  sh("r log 1 'From the **shell**'");
  await page.locator(".timeline strong", { hasText: "shell" }).waitFor();
  sh("sed -i 's/^title: .*/title: By hand/' .runnrr/tickets/in-progress/TICKET-001.md");
  await shown("By hand");
  sh("git commit -q --allow-empty -m 'Some code' -m 'Ticket: TICKET-001'");
  await shown("Some code");
  await page.keyboard.type(" typed\n\n");
  await page.locator(".timeline").getByText("Half typed").waitFor();
  assert.equal(sh("r describe 1").split("Half typed").length, 2);
});

test("an answer and an approval each resume a run", async (t) => {
  const script = "r create Ship --task 'question: Which store?' --task 'cli: touch shipped'; r run 1 --all --agent bot || true";
  const { page, card, press, shown, project, ticket } = await opened(t, script);
  await card(1, "in-progress").getByText("Waits for you").waitFor();
  await page.getByRole("link", { name: "1 waiting for you" }).click();
  await page.getByLabel("Your answer").fill("Redis");
  await press("Answer");
  await shown("shell: touch shipped");
  assert.equal(existsSync(join(project, "shipped")), false);
  await press("Approve once");
  await page.getByRole("link", { name: "Runs" }).click();
  await shown("completed");
  assert.deepEqual([existsSync(join(project, "shipped")), ticket(1).status], [true, "done"]);
});

test("ticking an executable criterion runs nothing until it is approved", async (t) => {
  const { page, visit, press, shown, project, sh } = await opened(t, "r create Ship --criterion 'cli: `touch ran`'");
  await visit("#/TICKET-001");
  await page.getByLabel("touch ran").click();
  await page.getByRole("link", { name: "Decide in the inbox" }).click();
  assert.equal(existsSync(join(project, "ran")), false);
  await press("Approve from now on");
  await shown("Commands that run without asking");
  await visit("#/TICKET-001");
  await shown("exit 0 on tree");
  await visit("#/inbox");
  await press("Revoke");
  await page.getByText("touch ran").waitFor({ state: "detached" });
  assert.doesNotMatch(sh("r trust --json"), /touch ran/);
});

test("a clash shows both values and is resolved", async (t) => {
  const clash = "git init -q --bare ../o; git remote add origin ../o; r sync; git clone -q ../o ../two; (cd ../two; r update 1 --title Theirs --sync); r update 1 --title Ours --sync";
  const third = "git clone -q ../o ../three; r update 1 --title Later --sync; (cd ../three; r update 1 --title Third --sync); r sync";
  const { page, visit, press, shown, ticket } = await opened(t, `r create Login; ${clash}; ${third}`);
  await visit("#/inbox");
  const ours = page.locator("article", { hasText: "Ours" });
  assert.match(await ours.innerText(), /What stands\s+Later[^]*Ours/);
  await ours.getByRole("button", { name: "Take this" }).click();
  await page.locator("article", { hasText: /What stands\s*Ours[^]*Third/ }).waitFor();
  await press("Keep this");
  await shown("Nothing is waiting");
  assert.equal(ticket(1).title, "Ours");
});

test("users' text is never markup or script, in any view", async (t) => {
  const text = "<script>window.hit=1</script><img src=x onerror=window.hit=1>[link](javascript:window.hit=1)";
  const script = `T='${text}'; r epic create "$T" --goal "$T"; r create "$T" --goal "$T" --criterion "$T" --epic 1; r create After --blocked-by 1
    r log 1 "$T"; r adr create "$T" --context "$T" --decision "$T"; r start 1; r block 1 "$T"`;
  const { page, visit } = await opened(t, script);
  for (const view of ["home", "board", "review-TICKET-001", "TICKET-001", "EPIC-001", "ADR-001", "decisions", "graph", "inbox"]) {
    await visit(`#/${view}`);
    await page.locator(`main[data-key=${view}]`).getByText(text).first().waitFor();
    assert.equal(await page.locator("#app script, #app img, #app a[href^=javascript]").count(), 0, view);
  }
  assert.equal(await page.evaluate(() => window.hit), undefined);
});

test("another origin, another host's name and a wrong token are refused", async (t) => {
  const { page, url, ticket } = await opened(t, "r create Login");
  const [token, body] = [url.hash.split("=")[1], JSON.stringify({ action: "log", id: "1", message: "Got in" })];
  const good = { authorization: `Bearer ${token}` };
  const send = async (headers, path = "/api/actions", method = "POST") =>
    (await once(request(new URL(path, url), { method, headers }).end(method === "POST" ? body : undefined), "response"))[0].resume();
  assert.equal(page.url().includes(token), false);
  for (const [headers, status] of [
    [{}, 401],
    [{ authorization: `Bearer ${token.slice(1)}` }, 401],
    [{ ...good, origin: "http://127.0.0.1:1" }, 403],
    [{ ...good, origin: "null" }, 403],
    [{ ...good, host: `localhost.example.invalid:${url.port}` }, 403],
  ]) {
    assert.equal((await send(headers)).statusCode, status, JSON.stringify(headers));
    assert.equal((await send(headers, "/api/board", "GET")).statusCode, status);
  }
  assert.match((await send({}, "/", "GET")).headers["content-security-policy"], /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);

  const other = createServer((_, response) => response.setHeader("content-type", "text/html").end("Another site")).listen(0, "127.0.0.1").unref();
  await once(other, "listening");
  const visitor = await browser.newPage();
  await visitor.goto(`http://127.0.0.1:${other.address().port}/`);
  const attempt = ([address, headers, body]) => fetch(address, { method: "POST", headers, body }).then(() => "sent", () => "refused");
  assert.equal(await visitor.evaluate(attempt, [`${url.origin}/api/actions`, good, body]), "refused");
  await visitor.close();
  assert.deepEqual(ticket(1).execution_log, []);
  assert.equal((await send({ ...good, origin: url.origin })).statusCode, 200);

  const stranger = await browser.newPage();
  await stranger.goto(page.url());
  assert.match(await stranger.getByRole("alert").innerText(), /does not have the server's token/);
  await stranger.close();
});

test("saving over a newer edit merges, or asks where both changed one thing", async (t) => {
  const { page, visit, press, sh, ticket, closed } = await opened(t, "r create Login --goal Old --criterion A");
  await visit("#/TICKET-001");
  await press("Edit");
  await page.getByLabel("Goal").fill("Mine");
  sh("r update 1 --title Theirs; r check 1 1; r start 1");
  await press("Save");
  await closed();
  const merged = ticket(1);
  assert.deepEqual([merged.title, merged.goal_text, merged.status, merged.acceptance_criteria[0].done], ["Theirs", "Mine", "in-progress", true]);

  await page.locator(".prose", { hasText: "Mine" }).waitFor();
  await press("Edit markdown");
  await page.getByRole("textbox", { name: "Markdown" }).fill((await page.getByRole("textbox", { name: "Markdown" }).inputValue()).replace("Mine", "Mine again"));
  sh("r update 1 --goal 'Their goal'; r log 1 Kept");
  await press("Save");
  assert.match(await page.getByRole("dialog", { name: "Someone else" }).innerText(), /Goal: Their goal/);
  assert.equal(ticket(1).goal_text, "Their goal");
  sh("r update 1 --goal 'Their second goal'");
  await press("Keep mine");
  await page.getByRole("dialog").getByText("Goal: Their second goal").waitFor();
  await press("Keep mine");
  await closed();
  assert.deepEqual([ticket(1).goal_text, ticket(1).execution_log[0].message], ["Mine again", "Kept"]);
});

test("an edit that breaks a rule is refused, and its text stays in the form", async (t) => {
  const { page, visit, press, shown, ticket } = await opened(t, "r create Login --criterion A; r start 1");
  await visit("#/TICKET-001");
  await press("Edit markdown");
  const typed = (await page.getByRole("textbox", { name: "Markdown" }).inputValue()).replace("status: in-progress", "status: done");
  await page.getByRole("textbox", { name: "Markdown" }).fill(typed);
  await press("Save");
  await shown("criteria incomplete");
  await press("Close");
  assert.deepEqual([await page.getByRole("textbox", { name: "Markdown" }).inputValue(), ticket(1).status], [typed, "in-progress"]);
});

test("the keyboard creates, finds, moves and opens a ticket, and the address holds the filter", async (t) => {
  const { page, card, closed } = await opened(t, "r create Other --goal Unrelated");
  await page.keyboard.press("n");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.type("Login");
  await page.keyboard.press("Tab");
  await page.keyboard.type("A token bucket");
  await page.getByLabel("Title").press("Enter");
  await closed();
  await page.keyboard.press("/");
  await page.locator("#search:focus").waitFor();
  await page.keyboard.type("bucket");
  await page.waitForFunction(() => [...document.querySelectorAll(".card .title")].map((title) => title.textContent).join() === "Login");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Shift+ArrowRight");
  await card(2, "in-progress").and(page.locator(":focus")).waitFor();
  const second = await page.context().newPage();
  await second.goto(page.url());
  await second.locator(".card").waitFor();
  assert.equal(await second.locator(".card").count(), 1);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Login" }).waitFor();
});

test("the timeline has log, edits, moves and code, each with its diff", async (t) => {
  const script = "r create Login --criterion A; r start 1; r update 1 --priority high; echo bucket >code; git add code; git commit -qm 'Add it'; r waive 1 1 Later; r done 1";
  const { page, visit, shown } = await opened(t, script);
  await visit("#/TICKET-001");
  await shown("Timeline");
  const told = ["finished in-progress → done", "waived A: Later", "committed Add it", "edited priority", "started todo → in-progress", "created"];
  assert.deepEqual((await page.locator(".timeline p").allInnerTexts()).map((text) => text.trim()), told);
  for (const [place, line] of [[2, "+bucket"], [3, "+priority: high"]]) {
    await page.locator(".timeline summary").nth(place).click();
    await page.locator(".added", { hasText: line }).waitFor();
  }
});
