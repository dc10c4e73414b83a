// The language server through Microsoft's client library, and the grammar through VS Code's highlighter.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import protocol from "vscode-languageserver-protocol/node";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import { workshop } from "./support.mjs";

const SCRIPT = `use lab
# How long the burst lasts.
let length = 200 ms
experiment e {
  about "𝄞 clef"
  vary gap in [1, 5] ms
  play noise(length) |> delay(gap) |> at(side) |> pulses(2, 3 Hz)
  ask heard = azimuth()
  table bias = mean(heard) by gap
}
`;

test("an editor gets diagnostics, hover, completion, definitions and formatting", async (t) => {
  const shop = workshop(t);
  shop.write("my lab/lab.loc", "let side = 30 deg\n");
  const server = shop.start("lsp");
  const client = protocol.createProtocolConnection(server.stdout, server.stdin);
  client.listen();
  const { capabilities } = await client.sendRequest(protocol.InitializeRequest.type, { processId: null, rootUri: null, capabilities: {} });
  assert.ok(capabilities.hoverProvider && capabilities.definitionProvider && capabilities.documentFormattingProvider);
  await client.sendNotification(protocol.InitializedNotification.type, {});

  const textDocument = { uri: pathToFileURL(shop.path("my lab/é.loc")).href };
  let [text, version] = [SCRIPT, 1];
  const published = () => new Promise((resolve) => client.onNotification(protocol.PublishDiagnosticsNotification.type, (news) => resolve(news.diagnostics)));
  const change = (changed) => {
    [text, version] = [changed, version + 1];
    client.sendNotification(protocol.DidChangeTextDocumentNotification.type, { textDocument: { ...textDocument, version }, contentChanges: [{ text }] });
    return published();
  };
  /** The place just after some words. */
  const after = (words) => {
    const lines = text.slice(0, text.indexOf(words) + words.length).split("\n");
    return { line: lines.length - 1, character: lines.at(-1).length };
  };
  const ask = (request, words) => client.sendRequest(request.type, { textDocument, position: after(words) });
  const hover = async (words) => (await ask(protocol.HoverRequest, words)).contents.value;
  const offers = async (words) => (await ask(protocol.CompletionRequest, words)).map((item) => item.label);

  client.sendNotification(protocol.DidOpenTextDocumentNotification.type, { textDocument: { ...textDocument, languageId: "loc", version, text } });
  assert.deepEqual(await published(), []);

  assert.match(await hover("noise(len"), /is a time \(ms\)[^]*How long the burst lasts/);
  assert.match(await hover("table bi"), /an angle \(deg\), which varies with `listener`, `member`, `gap`/);
  assert.match(await hover("play noi"), /Gaussian noise[^]*`duration`: a time, from 100 us to 60 s/);
  assert.match(await hover("|> pul"), /repeated `count` times/);
  assert.match(await hover("  var"), /A factor/);

  assert.deepEqual((await ask(protocol.DefinitionRequest, "delay(ga")).range.end, after("vary gap"));
  assert.equal(fileURLToPath((await ask(protocol.DefinitionRequest, "at(si")).uri), shop.path("my lab/lab.loc"));
  const { uri, range } = await ask(protocol.DefinitionRequest, "|> pul");
  assert.match(readFileSync(fileURLToPath(uri), "utf8").split("\n")[range.start.line], /^fn pulses/);

  const [mistake] = await change(SCRIPT.replace('about "𝄞 clef"', 'let x = { a: "𝄞", b: click() |> delay(5) }'));
  assert.match(mistake.message, /needs a time[^]*`5 ms`/);
  assert.deepEqual(mistake.range, { start: after("delay("), end: after("delay(5") });

  assert.match((await change(SCRIPT.replace("mean(heard) by gap", "tone(500 k")))[0].message, /never closed/);
  assert.ok((await offers("500 k")).includes("kHz"));
  const inCall = await offers("tone(");
  assert.ok(["duration:", "gap", "uniform", "ring"].every((label) => inCall.includes(label)) && !inCall.includes("vary"));
  assert.ok((await offers("use ")).includes("std.listeners"));
  const format = () => client.sendRequest(protocol.DocumentFormattingRequest.type, { textDocument, options: { tabSize: 4, insertSpaces: true } });
  assert.equal(await format(), null);

  await change(SCRIPT.replaceAll(" |> ", "|>").replaceAll("  ", "\t"));
  assert.equal((await format())[0].newText, SCRIPT);

  await client.sendRequest(protocol.ShutdownRequest.type);
  await client.sendNotification(protocol.ExitNotification.type);
  assert.deepEqual(await once(server, "exit"), [0, null]);
});

test("the grammar highlights every statement and unit", async (t) => {
  await oniguruma.loadWASM(readFileSync("node_modules/vscode-oniguruma/release/onig.wasm"));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => JSON.parse(readFileSync("grammar/loc.tmLanguage.json", "utf8")),
  });
  const grammar = await registry.loadGrammar("source.loc");
  const scope = (line, word) => grammar.tokenizeLine(line, null).tokens.find((token) => line.slice(token.startIndex, token.endIndex) === word)?.scopes.at(-1);

  for (const { name, usage } of JSON.parse(workshop(t).locx("list", "statements", "--json"))) {
    assert.equal(scope(usage, name), "keyword.other.loc", usage);
  }
  for (const unit of ["ms", "s", "us", "µs", "Hz", "kHz", "deg", "°", "m", "cm", "oct", "dB", "dB SPL", "%"]) {
    assert.equal(scope(`let x = [1.5, 2] ${unit}`, unit), "keyword.other.unit.loc", unit);
  }
  const line = '  play tone(1_000 Hz, level: loud) |> ramp "a # b" # why';
  const scopes = ["tone", "1_000", "level", "ramp", '"a # b"', "# why"].map((word) => scope(line, word).split(".")[0]);
  assert.deepEqual(scopes, ["support", "constant", "variable", "support", "string", "comment"]);
});
