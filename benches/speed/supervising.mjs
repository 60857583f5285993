// Times a large review and a worker's live output in Chromium, in a repository of their own. main.rs starts it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { repository } from "../../tests/sandbox.mjs";
import { launch, serve } from "../../tests/web/browser.mjs";
import { ROUNDS, report, timed } from "./timed.mjs";

const [FILES, LINES] = [100, 50];
const { home, project, env } = repository();
const sh = (script) => execFileSync("sh", ["-ec", `r() { git runnrr "$@"; }; ${script}`], { cwd: project, env, stdio: "pipe" });

sh("git commit -q --allow-empty -m Start; git branch -M main; r init; r protect --review always; r create Large; r start 1; git switch -qc work");
for (let file = 0; file < FILES; file++) {
  const line = (_, number) => `    let total_${number} = items.iter().map(|item| item.price * ${file}).sum::<u64>(); // line ${number}\n`;
  writeFileSync(join(project, `part_${file}.rs`), Array.from({ length: LINES }, line).join(""));
}
sh("git add .; git commit -qm Large; r done 1; git switch -q main; r create Slow; touch ~/said");

const [server, browser] = [await serve(project, env), await launch()];
const page = await browser.newPage();
const visit = (view) => page.evaluate((view) => (location.hash = `#/${view}`), view);
for (let round = 0; round < ROUNDS; round++) {
  await page.goto("about:blank");
  await page.goto(server.url);
  await page.locator(".tiles").waitFor();
  await timed("until a diff of 5,000 lines in 100 files is drawn, and what is in view is coloured", async () => {
    await visit("review-TICKET-001");
    const isDrawn = (lines) => document.querySelectorAll(".line").length === lines && document.querySelector(".token-keyword");
    await page.waitForFunction(isDrawn, FILES * LINES);
  });
}

const worker = `sh -c 'echo Begun; tail -s 0.01 -f ${home}/said'`;
const queue = spawn("git-runnrr", ["run", "--queue", "--worker", worker], { cwd: project, env, stdio: "ignore" });
const isPrinted = (text) => page.waitForFunction((text) => document.querySelector("main")?.textContent.includes(text), text);
await visit("runs");
await page.getByRole("link", { name: "Slow" }).click();
await isPrinted("Begun");
for (let round = 0; round < ROUNDS; round++) {
  // At no fixed moment between two readings.
  await page.waitForTimeout(100 + 37 * round);
  await timed("until a worker's new output shows", async () => {
    appendFileSync(join(home, "said"), `Line ${round}.\n`);
    await isPrinted(`Line ${round}.`);
  });
}

queue.kill("SIGINT");
await Promise.all([once(queue, "exit"), browser.close(), server.stop()]);
rmSync(home, { recursive: true });
report();
