// Keeps a table's view up to date: by socket, and by polling while there is none.

import { get, post, Refusal } from "./api.js";
import { patched } from "./json-patch.js";
import { LANGUAGE } from "./language.js";

const POLL_MS = 1000;
// The server is never quiet for much over four seconds, so a longer silence is a dead socket.
const SILENCE_MS = 6000;
const RECONNECT_MS = 2500;
// After one push is lost, more may be.
const DISTRUST_MS = 15000;
// When a server stops, all of its pages come back. Each waits for up to this long.
const SPREAD_MS = 1500;
// For an answer or a proof on the socket, before it is asked for over REST.
const PATIENCE_MS = 3000;

export class Feed extends EventTarget {
  view = null;
  connected = true;
  // The house has no such table, as after a restore from backup.
  gone = false;
  // Why a private table is gone, for one who was removed from it.
  removal = null;
  #timer;
  #offsets = [];
  #socket = null;
  #heardAt = -Infinity;
  #triedAt = 0;
  #pollUntil = 0;
  #fetching = false;
  #restUntil = 0;
  // The socket's last view, which its next patch changes.
  #pushed = null;
  // What is awaited on the socket, by name, and the last proof that it brought.
  #awaited = new Map();
  #proof = null;
  #sent = 0;
  #extras;

  constructor(tableId, extras = []) {
    super();
    this.#extras = ["chat", "changes", ...extras].map((name) => `${name}=1&`).join("");
    this.path = `tables/${tableId}/`;
    this.#connect();
    this.#fetch();
    this.#timer = setInterval(() => this.#tend(), POLL_MS);
    addEventListener("offline", () => this.#drop());
    addEventListener("online", () => this.#tend());
    document.addEventListener("visibilitychange", () => document.hidden || this.#fetch());
  }

  // The server's time. Delay only makes a sample too early, so the latest of them is the best.
  now() {
    return performance.now() + Math.max(...this.#offsets);
  }

  // Nothing is being pushed, so whoever needs more than the view must poll for it.
  get silent() {
    return performance.now() - this.#heardAt > SILENCE_MS;
  }

  // `events` led to the view. Only the socket gives them.
  take(view, events = []) {
    if (this.gone) return;
    this.#sample(view.now);
    if (this.view && view.version <= this.view.version) return;
    this.view = view;
    this.dispatchEvent(new CustomEvent("change", { detail: events }));
  }

  // Sends a move or a cut, and gives the view after it. Both are safe to repeat, so whatever the
  // socket does not settle goes again over REST.
  async send(type, body, options) {
    const id = ++this.#sent;
    if (!this.silent) this.#socket.send(JSON.stringify({ type, id, ...body }));
    const { status, error } = (await this.#await(`answer ${id}`)) ?? {};
    if (status === 200) return this.#pushed;
    if ([400, 403, 404, 409].includes(status)) throw new Refusal(error.code, error.message);
    return post(`${this.path}${type === "move" ? "moves" : type}/`, body, options);
  }

  // The proof that the socket brings as a round ends, or nothing.
  async pushedProof(roundId) {
    return this.#proof?.round_id === roundId ? this.#proof : this.#await(`proof ${roundId}`);
  }

  #takeProof(proof) {
    this.#proof = proof;
    this.#awaited.get(`proof ${proof?.round_id}`)?.(proof);
  }

  async #await(name) {
    if (this.silent) return;
    const frame = await new Promise((resolve) => {
      this.#awaited.set(name, resolve);
      setTimeout(resolve, PATIENCE_MS);
    });
    this.#awaited.delete(name);
    return frame;
  }

  #sample(time) {
    this.#offsets = [...this.#offsets.slice(-7), Date.parse(time) - performance.now()];
    this.#setConnected(true);
  }

  #setConnected(connected) {
    if (connected === this.connected) return;
    this.connected = connected;
    if (this.view) this.dispatchEvent(new Event("change"));
  }

  #connect() {
    this.#triedAt = performance.now();
    const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/v1/${this.path}socket/?${this.#extras}language=${LANGUAGE}`);
    socket.onmessage = ({ data }) => {
      if (this.#socket !== socket) return;
      const frame = JSON.parse(data);
      this.#heardAt = performance.now();
      if (frame.type === "view") return this.take((this.#pushed = frame.table), frame.events);
      if (frame.type === "changes") return this.take((this.#pushed = patched(this.#pushed, frame.patch)), frame.events);
      if (frame.type === "answer") return this.#awaited.get(`answer ${frame.id}`)?.(frame);
      if (frame.type === "proof") return this.#takeProof(frame.proof);
      if (frame.type === "sitting") return this.dispatchEvent(new CustomEvent("sitting", { detail: frame.sitting }));
      if (frame.type === "chat") return this.dispatchEvent(new Event("chat"));
      this.#sample(frame.now);
      if (frame.version > (this.view?.version ?? -1)) {
        this.#pollUntil = performance.now() + DISTRUST_MS;
        this.#fetch();
      }
    };
    socket.onclose = () => {
      if (this.#socket !== socket) return;
      if (this.silent) return this.#drop();
      this.#comeBack();
    };
    this.#socket = socket;
  }

  // After a socket that was well, a new one is tried before any polling.
  #comeBack() {
    const wait = Math.random() * SPREAD_MS;
    this.#restUntil = performance.now() + wait + SPREAD_MS;
    this.#close();
    setTimeout(() => this.gone || this.#socket || this.#connect(), wait);
  }

  #drop() {
    this.#close();
    this.#fetch();
  }

  #close() {
    const socket = this.#socket;
    this.#socket = null;
    this.#heardAt = -Infinity;
    socket?.close();
    for (const giveUp of this.#awaited.values()) giveUp();
  }

  #tend() {
    const now = performance.now();
    if (this.gone || now < this.#restUntil) return;
    const { silent } = this;
    if (silent || now < this.#pollUntil) this.#fetch();
    if (silent && now - this.#triedAt > (this.#socket ? SILENCE_MS : RECONNECT_MS) && navigator.onLine) {
      this.#close();
      this.#connect();
    }
  }

  async #fetch() {
    if (this.#fetching || this.gone) return;
    this.#fetching = true;
    const view = await get(this.path, 1).catch((error) => {
      if (error.code === "barred") this.removal = error.message;
      this.gone = ["not_found", "barred"].includes(error.code);
    });
    this.#fetching = false;
    if (view) this.take(view);
    else if (this.gone) this.#end();
    else this.#setConnected(false);
  }

  #end() {
    clearInterval(this.#timer);
    this.#drop();
    this.dispatchEvent(new Event("gone"));
  }
}
