// A scripted model on loopback, in the API that each coding agent speaks.
import { once } from "node:events";
import { createServer } from "node:http";

/** What every reply is said to have used. */
export const TOKENS = { input: 100, output: 10 };

const textOf = (content) => (typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n"));
const said = (text) => ({ said: text });
const result = (text) => ({ result: text });
const named = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
const unnamed = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

// Each API gives what the user and the tools have said so far, its tool for an action, and a streamed reply.
const anthropic = {
  turns: ({ messages }) =>
    messages
      .filter(({ role }) => role === "user")
      .flatMap(({ content }) => (typeof content === "string" ? [said(content)] : content.map((part) => (part.type === "tool_result" ? result(textOf(part.content)) : said(part.text ?? ""))))),
  tool: ({ run, read, write, text }) => (run ? ["Bash", { command: run }] : read ? ["Read", { file_path: read }] : ["Write", { file_path: write, content: text }]),
  reply(id, text, call, { model }) {
    const block = call ? { type: "tool_use", id, name: call[0], input: {} } : { type: "text", text: "" };
    const delta = call ? { type: "input_json_delta", partial_json: JSON.stringify(call[1]) } : { type: "text_delta", text };
    return named([
      { type: "message_start", message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage: { input_tokens: TOKENS.input, output_tokens: 0 } } },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage: { output_tokens: TOKENS.output } },
      { type: "message_stop" },
    ]);
  },
};

const responses = {
  turns: ({ input }) => input.flatMap((item) => (item.type === "function_call_output" ? [result(textOf(item.output))] : item.role === "user" ? [said(textOf(item.content))] : [])),
  tool: ({ run, read, write, text }) => ["exec_command", { cmd: run ?? (read ? `cat '${read}'` : `printf %s '${text}' >'${write}'`) }],
  reply(id, text, call) {
    const item = call ? { type: "function_call", call_id: id, name: call[0], namespace: call[2], arguments: JSON.stringify(call[1]) } : { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text }] };
    const usage = { input_tokens: TOKENS.input, output_tokens: TOKENS.output, total_tokens: TOKENS.input + TOKENS.output };
    return named([
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage } },
    ]);
  },
};

const gemini = {
  turns: ({ contents }) => contents.filter(({ role }) => role === "user").flatMap(({ parts }) => parts.map((part) => (part.functionResponse ? result(JSON.stringify(part.functionResponse.response)) : said(part.text ?? "")))),
  tool: ({ run, read, write, text }) => (run ? ["run_shell_command", { command: run }] : read ? ["read_file", { file_path: read }] : ["write_file", { file_path: write, content: text }]),
  reply(_, text, call) {
    const part = call ? { functionCall: { name: call[0], args: call[1] } } : { text };
    const usageMetadata = { promptTokenCount: TOKENS.input, candidatesTokenCount: TOKENS.output, totalTokenCount: TOKENS.input + TOKENS.output };
    return unnamed([{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }], usageMetadata }]);
  },
};

const chat = {
  turns: ({ messages }) => messages.flatMap(({ role, content }) => (role === "tool" ? [result(textOf(content))] : role === "user" ? [said(textOf(content))] : [])),
  tool: ({ run, read, write, text }) => (run ? ["bash", { command: run, description: "Run it" }] : read ? ["read", { filePath: read }] : ["write", { filePath: write, content: text }]),
  reply(id, text, call) {
    const delta = call ? { tool_calls: [{ index: 0, id, type: "function", function: { name: call[0], arguments: JSON.stringify(call[1]) } }] } : { content: text };
    const usage = { prompt_tokens: TOKENS.input, completion_tokens: TOKENS.output };
    const chunks = [{ choices: [{ index: 0, delta: { role: "assistant", ...delta } }] }, { choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }], usage }];
    return `${unnamed(chunks.map((chunk) => ({ id, ...chunk })))}data: [DONE]\n\n`;
  },
};

const APIS = [
  [/\/v1\/messages(\?|$)/, anthropic],
  [/\/v1\/responses$/, responses],
  [/:streamGenerateContent/, gemini],
  [/\/chat\/completions$/, chat],
];

/**
 * `script` gets the turns so far, and gives what the model does: `{say}`, `{run}`, `{read}`, `{write, text}`, `{tool, input}`, or fail with `{status, message}`.
 * The server is also the agents' proxy, so that whatever they ask of another host ends here, refused.
 */
export async function startModel(script) {
  const model = { replies: 0, bodies: [] };
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const api = request.url.startsWith("/") && APIS.find(([path]) => path.test(request.url))?.[1];
    if (!api) return response.writeHead(404).end();

    const body = JSON.parse(text);
    // An agent also asks for such things as a session's title, and offers no tools then.
    const action = body.tools?.length ? script(api.turns(body)) : { say: "Title" };
    if (action.status) {
      const error = { code: action.status, type: action.status === 429 ? "rate_limit_error" : "authentication_error", message: action.message };
      return response.writeHead(action.status, { "content-type": "application/json", "retry-after": "0" }).end(JSON.stringify({ type: "error", error }));
    }
    model.replies += 1;
    model.bodies.push(text);
    const call = action.tool ? [action.tool, action.input, action.namespace] : action.say === undefined ? api.tool(action) : null;
    response.writeHead(200, { "content-type": "text/event-stream" }).end(api.reply(`call_${model.replies}`, action.say, call, body));
  });
  server.on("connect", (_, socket) => socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  model.url = `http://127.0.0.1:${server.address().port}`;
  model.close = () => server.close().closeAllConnections();
  return model;
}
