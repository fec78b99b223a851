// node test.js SUITE PORT [FOLDER]: drives the dashboard of the router at PORT in headless Chromium. Each suite says what it needs.
// CHROMIUM names the browser, if it is not "chromium" on the PATH.
const assert = require("node:assert/strict");
const {execFileSync} = require("node:child_process");
const {MongoClient} = require("mongodb");
const {chromium} = require("playwright-core");

const [suite, port, folder] = process.argv.slice(2);
const origin = `http://127.0.0.1:${Number(port) + 1}`;

async function main() {
  const executablePath = execFileSync("sh", ["-c", 'command -v "$0"', process.env.CHROMIUM || "chromium"], {encoding: "utf8"}).trim();
  // Chromium does not start as root with its sandbox.
  const browser = await chromium.launch({executablePath, chromiumSandbox: process.getuid() !== 0});
  const clients = [];
  const connect = (login = "") => clients[clients.push(new MongoClient(`mongodb://${login}127.0.0.1:${port}/?appName=till`)) - 1];
  const surprises = [];

  async function open(options) {
    const page = await browser.newPage(options);
    page.on("dialog", dialog => surprises.push(`A dialog: ${dialog.message()}`) && dialog.dismiss());
    page.on("pageerror", error => surprises.push(error.message));
    page.on("console", message => message.type() === "error" && !message.text().includes("net::") && surprises.push(message.text()));
    page.on("request", request => request.url().startsWith(`${origin}/`) || surprises.push(request.url()));
    await page.goto(origin);
    const shows = (selector, hasText) => page.locator(selector, {hasText}).first().waitFor().catch(async () => {
      throw new Error(`No ${selector} has ${hasText}. The page says:\n${await page.locator("body").innerText()}\n${surprises}`);
    });
    return {page, shows, text: selector => page.locator(selector).innerText()};
  }

  try {
    await require(`./${suite}.js`)({open, connect, port, folder});
    assert.deepEqual(surprises, []);
    console.log(`The dashboard's ${suite} passed in Chromium`);
  } catch (failure) {
    // Before the clients close, which fails whatever a check has left running.
    console.error(failure);
    process.exitCode = 1;
  } finally {
    await Promise.all([browser.close(), ...clients.map(client => client.close())]);
  }
}

main();
