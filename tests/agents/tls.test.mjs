// The built-in worker trusts the certificates that the system trusts.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { test } from "node:test";

import { startProject } from "./project.mjs";

test("a gateway with a company's own authority is reached once the system knows of it", async (t) => {
  const { home, sh, start, succeed } = await startProject(t, "claude", () => ({}));
  const request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
  sh(`cd ..; ${request} -subj /CN=Authority -keyout ca.key -out ca.pem
    ${request} -subj /CN=Gateway -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout key.pem -out cert.pem`);
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(home, name)));
  const server = createServer({ key, cert }, (_, response) => response.end(JSON.stringify({ content: [{ type: "text", text: "Reached." }] })));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  sh(`git config runnrr.model.baseUrl https://127.0.0.1:${server.address().port}; git config runnrr.model.name m; git config runnrr.model.retries 0`);

  assert.match((await start("git runnrr agent First")).stderr, /UnknownIssuer/);
  assert.equal((await succeed("git runnrr agent Second", { SSL_CERT_FILE: join(home, "ca.pem") })).stdout, "Reached.\n");
});
