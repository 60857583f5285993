// Drives `git runnrr mcp` with the official client, which also holds each answer to the tool's output schema.
import assert from "node:assert/strict";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { repository } from "../sandbox.mjs";

function sandbox(t) {
  const { home, project, env, git } = repository();
  const clients = [];
  t.after(async () => {
    await Promise.all(clients.map((client) => client.close()));
    rmSync(home, { recursive: true });
  });

  // The server starts outside the repository, as some clients start it.
  async function connect(agent = "one", directory = project, ...flags) {
    const client = new Client({ name: "test", version: "1" });
    const args = ["runnrr", "mcp", "-C", directory, "--agent", agent, ...flags];
    await client.connect(new StdioClientTransport({ command: "git", args, env, cwd: home }));
    clients.push(client);
    const { tools } = await client.listTools();
    const call = async (name, args, isError) => {
      const result = await client.callTool({ name, arguments: args });
      assert.equal(result.isError, isError, result.content[0].text);
      return isError ? JSON.parse(result.content[0].text) : result.structuredContent;
    };
    return { client, tools, ok: (name, args) => call(name, args, false), refused: (name, args) => call(name, args, true) };
  }
  return { home, project, git, connect };
}

test("every tool has both schemas, and each that writes has dry_run", async (t) => {
  const { tools } = await sandbox(t).connect();
  const readers = tools.filter((tool) => tool.annotations.readOnlyHint).map((tool) => tool.name);
  assert.deepEqual(readers, ["context", "list", "show"]);
  for (const tool of tools) {
    assert.ok(tool.description && tool.outputSchema.required.length > 0, tool.name);
    assert.equal("dry_run" in tool.inputSchema.properties, !readers.includes(tool.name), tool.name);
  }
});

test("an agent takes a ticket from creation to done", async (t) => {
  const { git, connect } = sandbox(t);
  const { ok, refused } = await connect();
  await ok("create", { title: "Sign-in", is_epic: true });
  await ok("create", { title: "Limit", epic: "1", criteria: ["A 429"], priority: null });
  await ok("update", { id: 1, add_criteria: ["On Windows"] });
  assert.deepEqual(await ok("next", {}), {
    id: "TICKET-001",
    title: "Limit",
    status: "in-progress",
    open_criteria: ["1. A 429", "2. On Windows"],
  });
  await ok("adr", { action: "create", title: "Bucket", context: "Bursts", decision: "Five a minute", tickets: ["1"] });
  assert.equal((await ok("adr", { action: "accept", id: "1" })).status, "accepted");
  assert.match((await ok("context", {})).markdown, /^# TICKET-001: Limit[^]*Five a minute/);
  await ok("log", { id: "1", message: "The bucket is in." });

  const refusal = await refused("done", { id: "1" });
  assert.deepEqual([refusal.code, refusal.unchecked], ["INCOMPLETE_CRITERIA", ["A 429", "On Windows"]]);
  assert.match(refusal.hint, /the tool check \(id TICKET-001, numbers \[1, 2\]\)/);
  assert.equal((await ok("move", { id: "1", status: "blocked", reason: "No keys" })).status, "blocked");
  await ok("move", { id: "1", status: "in-progress" });
  await ok("check", { id: "1", numbers: [1] });
  await ok("check", { id: "1", numbers: [2], waive: "No machine" });
  assert.equal((await ok("done", { id: "1" })).status, "done");
  assert.equal((await ok("list", { kind: "epic" })).items[0].note, "1 of 1 done");
  assert.equal((await refused("next", {})).code, "NOTHING_READY");
  assert.equal(git("log", "-1", "--format=%(trailers:key=Runnrr-Agent,valueonly)", "runnrr").trim(), "one");
  git("runnrr", "verify");
});

test("a dry run answers like the call and writes nothing", async (t) => {
  const { git, connect } = sandbox(t);
  const { ok, refused } = await connect();
  const calls = [
    ["create", { title: "Limit", criteria: ["A 429"] }],
    ["update", { id: "1", title: "Limit logins" }],
    ["next", {}],
    ["log", { id: "1", message: "Note" }],
    ["check", { id: "1", numbers: [1] }],
    ["adr", { action: "create", title: "Bucket", context: "C", decision: "D" }],
    ["adr", { action: "accept", id: "1" }],
    ["move", { id: "1", status: "todo" }],
    ["done", { id: "1" }],
  ];
  for (const [name, args] of calls) {
    const before = git("for-each-ref");
    const rehearsed = await ok(name, { ...args, dry_run: true });
    assert.equal(git("for-each-ref"), before, name);
    assert.deepEqual(rehearsed, { ...(await ok(name, args)), dry_run: true });
    assert.notEqual(git("for-each-ref"), before, name);
  }
  assert.equal((await refused("move", { id: "1", status: "backlog", dry_run: true })).code, "INVALID_TRANSITION");
});

test("it sees other processes' writes at once, and shares claims with them", async (t) => {
  const { git, connect } = sandbox(t);
  const agents = [await connect("one"), await connect("two")];
  assert.equal((await agents[0].ok("list", {})).total, 0);
  for (let number = 1; number <= 8; number++) git("runnrr", "create", `Work ${number}`);
  const claims = await Promise.all([...Array(8).keys()].map((turn) => agents[turn % 2].ok("next", {})));
  assert.equal(new Set(claims.map((claim) => claim.id)).size, 8);
  assert.equal((await agents[1].refused("done", { id: claims[0].id })).code, "ALREADY_CLAIMED");
  assert.equal((await agents[1].refused("move", { id: claims[0].id, status: "blocked", reason: "R" })).code, "ALREADY_CLAIMED");
});

test("every default answer is bounded, and gives the true total", async (t) => {
  const { project, git, connect } = sandbox(t);
  const criteria = [...Array(300).keys()].map((number) => `- [ ] Criterion ${number} ${"word ".repeat(60)}\n`);
  const tickets = [...Array(120).keys()].map((number) => `## Work ${number} ${"word ".repeat(100)}\n\n`);
  writeFileSync(join(project, "plan.md"), tickets[0] + criteria.join("") + tickets.slice(1).join(""));
  git("runnrr", "import", "plan", "plan.md");
  const { client, ok, refused } = await connect();

  const answers = [
    await ok("list", {}),
    await ok("list", { query: "work", offset: 110 }),
    await ok("show", { id: "1" }),
    await ok("log", { id: "1", message: "Note" }),
    await refused("done", { id: "1" }),
    await ok("context", { id: "1" }),
  ];
  const [listed, found, shown, logged, refusal, context] = answers;
  assert.deepEqual([listed.total, listed.items.length, found.total, found.items.length], [120, 20, 120, 10]);
  assert.ok(shown.markdown.length === 8000 && shown.total_characters > 90000);
  assert.deepEqual([logged.open_criteria.at(-1), refusal.unchecked.at(-1)], ["… 300 in all", "… 300 in all"]);
  assert.match(context.markdown, /… \d+ characters in all/);
  for (const answer of answers) assert.ok(JSON.stringify(answer).length < 40000);

  const pages = [await client.listResources()];
  while (pages.at(-1).nextCursor) pages.push(await client.listResources({ cursor: pages.at(-1).nextCursor }));
  assert.deepEqual([pages[0]._meta.total, ...pages.map((page) => page.resources.length)], [121, 50, 50, 21]);
});

test("tickets, decisions and conventions are resources, and a prompt starts the work", async (t) => {
  const { project, git, connect } = sandbox(t);
  const { client } = await connect();
  const prompt = async () => (await client.getPrompt({ name: "work_on_next_ticket" })).messages[0].content.text;
  assert.match(await prompt(), /There is no ticket to work on/);
  git("runnrr", "create", "Limit", "--criterion", "A 429");
  git("runnrr", "adr", "create", "Bucket", "--context", "C", "--decision", "Five a minute");
  writeFileSync(join(project, ".runnrr/context/house style.md"), "# Style\n");

  const uris = (await client.listResources()).resources.map((resource) => resource.uri);
  const paths = ["context/conventions.md", "context/house%20style.md", "adrs/ADR-001", "tickets/TICKET-001"];
  assert.deepEqual(uris, paths.map((path) => `runnrr://${path}`));
  const read = async (uri) => (await client.readResource({ uri })).contents[0].text;
  assert.equal(await read(uris[1]), "# Style\n");
  assert.match(await read("runnrr://adrs/1"), /Five a minute/);
  await assert.rejects(read("runnrr://tickets/TICKET-009"), /not found/);
  await assert.rejects(read("runnrr://context/../../.git/config"), /not in the workspace/);
  assert.equal((await client.listResourceTemplates()).resourceTemplates.length, 3);
  assert.equal((await client.listPrompts()).prompts.length, 1);
  assert.match(await prompt(), /First claim it[^]*1\. \[ \] A 429/);
});

test("bad arguments and a missing repository are tool errors with a hint", async (t) => {
  const { home, connect } = sandbox(t);
  const { refused } = await connect();
  assert.match((await refused("log", { id: "1" })).message, /missing field `message`/);
  assert.match((await refused("create", { title: "A", colour: "red" })).message, /unknown field `colour`/);
  assert.match((await refused("create", { title: "A", dry_run: "yes" })).message, /expected a boolean/);
  assert.match((await refused("create", { title: "A", priority: "urgent" })).hint, /critical, high/);
  assert.match((await (await connect("one", home)).refused("list", {})).hint, /git init/);
});

test("no argument is passed over in silence, and a long resource is cut", async (t) => {
  const { client, ok, refused } = await sandbox(t).connect();
  await ok("create", { title: "Sign-in", is_epic: true });
  await ok("create", { title: "Limit", goal: "word ".repeat(20_000) });
  await ok("adr", { action: "create", title: "Bucket", context: "Bursts", decision: "Five" });
  assert.equal((await refused("adr", { action: "accept", id: "1", paths: ["src"] })).cause, "INVALID_OPTION");
  assert.equal((await ok("list", { kind: "epic", status: "done" })).total, 0);
  for (const args of [{ kind: "adr", status: "open" }, { kind: "adr", epic: "1" }, { query: "x", status: "ready" }]) {
    assert.equal((await refused("list", args)).cause, "INVALID_OPTION");
  }
  const { text } = (await client.readResource({ uri: "runnrr://tickets/1" })).contents[0];
  assert.ok(text.length < 33_000 && /100\d{3} characters in all/.test(text));
});

test("nothing runs unless the server allows it, and then only what a person has approved", async (t) => {
  const { project, git, connect } = sandbox(t);
  const [off, on] = [await connect(), await connect("one", project, "--allow-run")];
  const added = on.tools.map((tool) => tool.name).filter((name) => !off.tools.some((tool) => tool.name === name));
  assert.deepEqual(added, ["run", "plan", "inbox"]);
  await off.ok("create", { title: "Limit", criteria: ["cli: `touch ../ran`"] });
  assert.equal((await on.refused("done", { id: "1" })).cause, "APPROVAL_REQUIRED");
  assert.match((await on.ok("inbox", {})).items[0], /touch \.\.\/ran/);
  assert.match((await on.refused("inbox", { question: "RUN-1.1", answer: "yes" })).message, /is an approval/);

  git("runnrr", "trust", "touch ../ran");
  assert.equal((await off.refused("check", { id: "1", numbers: [1] })).cause, "UNPROVEN");
  assert.equal((await off.refused("done", { id: "1" })).cause, "INCOMPLETE_CRITERIA");
  await on.refused("check", { id: "1", numbers: [1], dry_run: true });
  writeFileSync(join(project, "todo.md"), "- [ ] question: Now?\n- [ ] cli: `touch ../ran ../too`\n");
  assert.equal((await on.ok("run", { target: "todo.md", all: true, dry_run: true })).items.length, 2);
  assert.equal((await on.refused("run", { target: "todo.md", all: true })).cause, "INPUT_REQUIRED");
  assert.equal((await on.refused("inbox", { question: "RUN-2.1", answer: "Yes" })).cause, "APPROVAL_REQUIRED");
  assert.ok(!existsSync(join(project, "../ran")));
  assert.equal((await on.ok("done", { id: "1" })).status, "done");
  assert.ok(existsSync(join(project, "../ran")));

  git("config", "runnrr.worker", "sh -c 'echo - [ ] Count'");
  assert.deepEqual((await on.ok("plan", { target: "new.md", wish: "Counters" })).items, ["Count"]);
});
