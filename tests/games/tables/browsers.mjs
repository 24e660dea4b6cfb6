// Runs the table page's own scripts for cuts, in as many pages and browsers as test_cuts.py asks for.
// Each line of input is a call to one page. Each line of output has its result, and what the page sent.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import vm from "node:vm";

const SCRIPTS = new URL("../../../games/static/games/js/table/", import.meta.url);
const ENTRY = 'export * from "./cuts.js"; export * from "./cut-notes.js"; export * from "./proof.js";';
const [pages, browsers, waiting] = [{}, {}, []];
let sent = [];

async function load(globals) {
  const [context, modules] = [vm.createContext(globals), {}];
  const make = (source, identifier) => new vm.SourceTextModule(source, { context, identifier });
  const entry = make(ENTRY, SCRIPTS.href);
  await entry.link((path, { identifier }) => {
    const url = new URL(path, identifier);
    return (modules[url] ??= make(readFileSync(url, "utf8"), url.href));
  });
  await entry.evaluate();
  return entry.namespace;
}

async function open(browser) {
  const storage = (browsers[browser] ??= { items: new Map(), full: false });
  const localStorage = {
    getItem: (key) => storage.items.get(key) ?? null,
    setItem(key, text) {
      if (storage.full) throw new Error("Full");
      storage.items.set(key, text);
    },
  };
  const elements = { "own-cut": Object.assign(new EventTarget(), { value: "" }), "cut-status": {} };
  const document = { documentElement: { lang: "en", dataset: { notation: "{}" } }, getElementById: (id) => elements[id], querySelector() {}, addEventListener() {} };
  const { Cuts, CutNotes, DealFault } = await load({ document, crypto, addEventListener() {}, Node: class {}, window: { localStorage } });
  const feed = {
    take(view) {
      if (view.version > (feed.view?.version ?? -1)) cuts.watch((feed.view = view));
    },
    send: (type, body) => new Promise((resolve, reject) => sent.push({ id: waiting.push({ resolve, reject }) - 1, type, body })),
  };
  const notes = new CutNotes(1, 1);
  const cuts = new Cuts(feed, notes);
  return {
    see: feed.take,
    type: (value) => void Object.assign(elements["own-cut"], { value }).dispatchEvent(new Event("change")),
    answer: (id, view) => (view ? waiting[id].resolve(view) : waiting[id].reject(new Error("Lost"))),
    fillStorage: (full) => void (storage.full = full),
    // As controls.js sends it.
    ante() {
      const { round, you } = feed.view;
      if (you?.prompt?.clock !== "bet") return;
      const cut = cuts.make(round.commitment);
      feed.send("move", { round: round.id, prompt: you.prompt.id, cut }).then((view) => {
        if (view.round.id === round.id) cuts.answered(round.commitment, cut, view.you?.round_cut);
        feed.take(view);
      }, () => {});
    },
    verdict(commitment, used) {
      try {
        return notes.isOwn(commitment, used ?? undefined) ? "own" : "unknown";
      } catch (error) {
        if (error instanceof DealFault) return "accuses";
        throw error;
      }
    },
  };
}

for await (const line of createInterface({ input: process.stdin })) {
  const [page, call, ...given] = JSON.parse(line);
  const result = call === "open" ? void (pages[page] = await open(...given)) : pages[page][call](...given);
  await new Promise(setImmediate);
  console.log(JSON.stringify({ result: result ?? null, sent }));
  sent = [];
}
