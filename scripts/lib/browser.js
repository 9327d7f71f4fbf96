// What the browser tests, the benchmark and the screenshots share: a static server and the browsers.
import { createReadStream, existsSync, statSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";

/** @type {Record<string, string>} */
const MEDIA_TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".wasm": "application/wasm",
};

/** @param {string[]} names */
function onPath(...names) {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const found = names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(existsSync);
  if (!found) throw new Error(`${names[0]} is not on PATH: run scripts/setup browser`);
  return found;
}

/** How to launch the Chromium on PATH, without its own traffic. */
export function chromiumOptions() {
  const executablePath = onPath("chromium", "chromium-browser", "google-chrome");
  return { executablePath, args: ["--disable-background-networking", "--disable-component-update", "--disable-sync"] };
}

/**
 * How to launch the stock Firefox on PATH, with a clipboard that a test may read. Playwright drives it through
 * WebDriver BiDi; its versions from 1.64 on send a command that Firefox 157 and older do not know.
 */
export function firefoxOptions() {
  const firefoxUserPrefs = { "dom.events.testing.asyncClipboard": true };
  return { channel: "moz-firefox", executablePath: onPath("firefox", "firefox-esr"), firefoxUserPrefs };
}

/**
 * Serves a folder on a free loopback port.
 * @param {string} root
 * @returns {Promise<{ origin: string, close: () => void }>}
 */
export async function serve(root) {
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url ?? "/", "http://localhost");
    const file = path.join(root, pathname, pathname.endsWith("/") ? "index.html" : "");
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return void response.writeHead(404).end();
    response.writeHead(200, { "content-type": MEDIA_TYPES[path.extname(file)] ?? "application/octet-stream" });
    createReadStream(file).pipe(response);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", () => listening(undefined)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { origin: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}

/**
 * Waits until the page has a profile open and has painted all that it asked its worker for.
 * @param {import("@playwright/test").Page} page
 */
export async function settled(page) {
  await page.evaluate(async () => {
    for (let quietFrames = 0; quietFrames < 4; ) {
      await new Promise(requestAnimationFrame);
      const { state } = document.body.dataset;
      if (state === "error") throw new Error(document.querySelector('[role="alert"]')?.textContent ?? state);
      quietFrames = state === "ready" && !document.querySelector('[aria-busy="true"]') ? quietFrames + 1 : 0;
    }
  });
}
