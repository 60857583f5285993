// Times the page in Chromium, for the workspace in the current folder. main.rs starts it.
import { execFileSync } from "node:child_process";

import { launch, serve } from "../../tests/web/browser.mjs";
import { ROUNDS, report, timed } from "./timed.mjs";

const browser = await launch();
for (let round = 0; round < ROUNDS; round++) {
  const page = await browser.newPage();
  const until = (condition, argument) => page.waitForFunction(condition, argument);
  let server;
  await timed("until the board takes a key", async () => {
    server = await serve(process.cwd());
    await page.goto(server.url.replace("home", "board"));
    await until(() => document.querySelector(".card"));
    await page.keyboard.press("ArrowDown");
    await until(() => document.activeElement.matches(".card"));
  });
  const title = `Unheard${Date.now()}`;
  await timed("until a search has filtered it", async () => {
    await page.locator("#search").fill(title);
    await until(() => !document.querySelector(".card"));
  });
  await timed("until a command's change shows", async () => {
    execFileSync("git-runnrr", ["create", title], { stdio: "ignore" });
    await until(() => document.querySelector(".card"));
  });
  await timed("until the first screen has followed the board", async () => {
    await page.evaluate(() => (location.hash = "#/home"));
    await until(() => document.querySelector("main[data-key=home] .tiles"));
  });
  await Promise.all([page.close(), server.stop()]);
}
await browser.close();
report();
