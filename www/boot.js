// Starts the page and its workers. Their files come from the site or, in a single-file export,
// from the template that shared/formats/src/html.rs fills.
"use strict";
(() => {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById("embedded"));

  /** @param {string} name */
  const embedded = (name) => template.content.querySelector(`[data-file="${name}"]`);

  /** @param {string} name */
  async function file(name) {
    const holder = embedded(name);
    const address = holder ? `data:application/gzip;base64,${holder.textContent}` : name;
    const response = await fetch(address);
    if (!response.ok) throw new Error(`${name} answered ${response.status}`);
    if (!holder) return response.blob();
    return new Response(response.body?.pipeThrough(new DecompressionStream("gzip"))).blob();
  }

  /** @param {string} name */
  const compile = async (name) => WebAssembly.compile(await (await file(name)).arrayBuffer());

  /** @param {BlobPart[]} parts */
  const script = (...parts) => URL.createObjectURL(new Blob(parts, { type: "text/javascript" }));

  // A worker's first message is its compiled program, which then takes the later ones.
  const prelude = ";onmessage = ({ data }) => wasm_bindgen.initSync({ module: data });";
  const workerParts = Promise.all([
    file("perfolio-viewer-worker.js").then((glue) => script(glue, prelude)),
    compile("perfolio-viewer-worker_bg.wasm"),
  ]);

  async function spawnWorker() {
    const [address, program] = await workerParts;
    const worker = new Worker(address);
    worker.postMessage(program);
    return worker;
  }

  /** @param {string} name */
  const isEmbedded = (name) => embedded(name) !== null;

  async function start() {
    const [glue, program] = await Promise.all([
      file("perfolio-viewer.js"),
      compile("perfolio-viewer_bg.wasm"),
    ]);
    Object.assign(globalThis, { perfolioHost: { file, isEmbedded, spawnWorker } });
    const { default: run } = await import(script(glue, ";export default wasm_bindgen;"));
    await run({ module_or_path: program });
  }

  start().catch((error) => {
    document.body.dataset.state = "error";
    document.body.append(
      `Perfolio could not start: ${error.message}. The site must be served over HTTP; ` +
        "to open a profile from disk, use `perfolio export --format html`.",
    );
  });
})();
