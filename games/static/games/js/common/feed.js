// Keeps a table's view up to date: by socket, and by polling while there is none.

import { get } from "./api.js";
import { LANGUAGE } from "./language.js";

const POLL_MS = 1000;
// The server is never quiet for much over four seconds, so a longer silence is a dead socket.
const SILENCE_MS = 6000;
const RECONNECT_MS = 2500;
// After one push is lost, more may be.
const DISTRUST_MS = 15000;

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

  constructor(tableId) {
    super();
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

  take(view) {
    if (this.gone) return;
    this.#sample(view.now);
    if (this.view && view.version <= this.view.version) return;
    this.view = view;
    this.dispatchEvent(new Event("change"));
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
    const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/v1/${this.path}socket/?chat=1&language=${LANGUAGE}`);
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      this.#heardAt = performance.now();
      if (frame.type === "view") return this.take(frame.table);
      if (frame.type === "chat") return this.dispatchEvent(new Event("chat"));
      this.#sample(frame.now);
      if (frame.version > (this.view?.version ?? -1)) {
        this.#pollUntil = performance.now() + DISTRUST_MS;
        this.#fetch();
      }
    };
    socket.onclose = () => this.#socket === socket && this.#drop();
    this.#socket = socket;
  }

  #drop() {
    const socket = this.#socket;
    this.#socket = null;
    this.#heardAt = -Infinity;
    socket?.close();
    this.#fetch();
  }

  #tend() {
    if (this.gone) return;
    const now = performance.now();
    const { silent } = this;
    if (silent || now < this.#pollUntil) this.#fetch();
    if (silent && now - this.#triedAt > (this.#socket ? SILENCE_MS : RECONNECT_MS) && navigator.onLine) {
      this.#socket?.close();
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
