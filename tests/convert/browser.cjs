// Opens pages and draws Mermaid diagrams in headless Chromium.
// Reads {pages, diagrams, steps} as JSON on standard input, and prints what it saw as JSON.
const { chromium } = require("playwright-core");

async function visit(page, html, steps) {
  await page.setContent(html);
  const seen = [await page.innerText("body")];
  for (const selector of steps) {
    await page.locator(selector).first().click();
    seen.push(await page.innerText("body"));
  }
  return { title: await page.title(), seen };
}

async function draw(text) {
  await mermaid.parse(text);
  document.body.innerHTML = (await mermaid.render("diagram", text)).svg;
  const texts = (selector) => [...document.querySelectorAll(selector)].map((each) => each.innerText);
  return { nodes: texts("span.nodeLabel"), edges: texts("span.edgeLabel") };
}

async function main() {
  const { pages = [], diagrams = [], steps = [] } = JSON.parse(require("fs").readFileSync(0, "utf8"));
  const browser = await chromium.launch({
    executablePath: process.argv[2],
    args: ["--disable-gpu", "--disable-quic"],
  });
  try {
    const page = await browser.newPage({ offline: true });
    const report = { pages: [], diagrams: [], surprises: [] };
    page.on("pageerror", (error) => report.surprises.push(String(error)));
    page.on("request", (request) => report.surprises.push(request.url()));
    page.on("dialog", (dialog) => report.surprises.push(dialog.message()) && dialog.dismiss());
    for (const html of pages) report.pages.push(await visit(page, html, steps));
    if (diagrams.length) await page.addScriptTag({ path: require.resolve("mermaid/dist/mermaid.min.js") });
    for (const text of diagrams) report.diagrams.push(await page.evaluate(draw, text));
    console.log(JSON.stringify(report));
  } finally {
    await browser.close();
  }
}

main();
