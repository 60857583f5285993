#!/bin/sh
# Writes docs/review.png from an invented project. It needs chromium and `npm ci`.
set -eu
cd "$(dirname "$0")/.."
cargo build --quiet --locked
top=$PWD
HOME=$(mktemp -d)
PATH=$top/target/debug:$PATH
trap 'rm -rf "$HOME"' EXIT
git config --global user.name Maintainer
git config --global user.email maintainer@example.invalid
git init -q -b main "$HOME/shop"
(cd "$HOME/shop" && "$top/scripts/night.sh")

node --input-type=module - "$HOME/shop" <<'END'
import { launch, serve } from "./tests/web/browser.mjs";
const [server, browser] = [await serve(process.argv[2]), await launch()];
const page = await browser.newPage({ viewport: { width: 1200, height: 1400 } });
await page.goto(server.url);
await page.getByRole("link", { name: "Rate-limit the login route" }).click();
await page.locator(".line", { hasText: "one bucket" }).locator(".number").click();
await page.keyboard.type("This counts by address. ADR-001 says to count by account.");
await page.evaluate(() => scrollTo(0, 0));
await page.screenshot({ path: "docs/review.png" });
await Promise.all([browser.close(), server.stop()]);
END
