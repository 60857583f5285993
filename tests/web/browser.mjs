// Starting the browser and the server. BROWSER=firefox chooses Debian's Firefox in place of Chromium.
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export const isFirefox = process.env.BROWSER === "firefox";

const located = (program) => execSync(`command -v ${program}`, { encoding: "utf8" }).trim();

export async function launch() {
  if (isFirefox) {
    // Later versions of Playwright send a command that this Firefox does not know.
    const { firefox } = await import("playwright-for-firefox");
    return firefox.launch({ channel: "moz-firefox", executablePath: located("firefox-esr") });
  }
  const { chromium } = await import("playwright-core");
  const args = ["--disable-background-networking", "--disable-component-update"];
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? located("chromium"), args });
}

/** `stop` gives the server's exit code. */
export async function serve(cwd, env = process.env, port = 0) {
  const server = spawn("git-runnrr", ["web", "--port", port, "--json"], { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(server, "exit");
  const [line] = await once(createInterface(server.stdout), "line");
  return {
    url: JSON.parse(line).url,
    signal: (name) => server.kill(name),
    stop: async () => (server.kill("SIGINT"), (await exited)[0]),
  };
}
