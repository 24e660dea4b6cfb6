// The dealer's page: the table as a spectator sees it, and a few large buttons with keys.

import { post } from "./common/api.js";
import { commentate } from "./common/commentary.js";
import { ask, byId, field, h } from "./common/dom.js";
import { Feed } from "./common/feed.js";
import { Felt } from "./common/felt.js";
import { showGone, showNotices } from "./common/notices.js";

const { table, dealer } = byId("table").dataset;
const feed = new Feed(table);
const felt = new Felt(byId("felt"), () => feed.now());
let outcome = null;

const open = (view) => view.status === "open";
const running = (view) => ["open", "paused"].includes(view.status);
const live = (view) => view.round?.status === "live";
const text = (name, label, maxlength, required = false) => field(label, h("input", { name, maxlength, required, autocomplete: "off" }));
const choice = (name, label, options) => field(label, h("select", { name, required: true }, options));
const reason = () => text("reason", "Reason, for the log", 500);

// An order is `shown` in its place for some views, and `allowed` in some of those. One with
// `asks` opens a dialog first.
const ORDERS = [
  { action: "open", label: "Open the table", key: "o", main: true, shown: (v) => !running(v) },
  { action: "resume", label: "Resume", key: "r", main: true, shown: (v) => v.status === "paused" },
  { action: "deal", label: "Deal", key: "d", main: true, shown: (v) => open(v) && v.round?.clock !== "bet", allowed: (v) => !live(v) },
  { action: "no-more-bets", label: "No more bets", key: "n", main: true, shown: (v) => open(v) && v.round?.clock === "bet" },
  { action: "pause", label: "Pause", key: "p", allowed: open },
  { action: "add-time", label: "Add 30 seconds", key: "t", allowed: (v) => open(v) && live(v) },
  { action: "announce", label: "Announce", key: "a", allowed: running, asks: () => text("text", "What players see (empty clears it)", 200) },
  {
    action: "sit-out", label: "Sit a player out", key: "s", allowed: (v) => v.seats.length > 0,
    asks: (v) => [choice("seat", "Player", v.seats.map(({ seat, name }) => h("option", { value: seat }, name))), reason()],
  },
  { action: "call-supervisor", label: "Call a supervisor", key: "c", done: "A supervisor has been called.", asks: () => text("text", "What about?", 200) },
  { action: "take-over", label: "Take over", key: "k", shown: (v) => v.dealer !== dealer },
  {
    action: "hand-over", label: "Hand over", key: "h", shown: (v) => v.dealer === dealer,
    asks: () => choice("dealer", "To", byId("dealers").content.cloneNode(true)),
  },
  { action: "void", label: "Ask for a void", key: "v", tone: "danger", allowed: live, asks: () => text("reason", "Reason", 500, true) },
  { action: "close", label: "Close after this round", key: "x", tone: "danger", allowed: (v) => running(v) && !v.closing, asks: reason },
];

async function send({ action, done }, view, fields = {}) {
  if (action === "void") {
    const { status } = await post(`rounds/${view.round.id}/void/`, fields);
    done = status === "pending" ? "Another supervisor must now approve the void. Pause the table to hold the round." : "The round is void.";
  } else {
    const body = fields.seat ? { ...fields, seat: Number(fields.seat) } : fields;
    // Sent once: a second "deal" or "add time" would be a second order.
    feed.take(await post(`${feed.path}actions/${action}/`, body, { tries: 1 }));
  }
  tell(done && ["good", done]);
}

function tell(notice) {
  outcome = notice;
  showNotices(feed, [outcome]);
}

async function give(order) {
  const { view } = feed;
  if (order.asks) return ask(order.label, order.asks(view), order.label, (fields) => send(order, view, fields));
  if (order.sending) return;
  order.sending = true;
  await send(order, view).catch((error) => tell(["bad", error.message]));
  order.sending = false;
}

for (const order of byId("orders") ? ORDERS : []) {
  const looks = { class: order.main ? "primary" : order.tone, hidden: true, "aria-keyshortcuts": order.key, onclick: () => give(order) };
  order.button = byId("orders").appendChild(h("button", looks, order.label, h("kbd", { "aria-hidden": "true" }, order.key.toUpperCase())));
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || byId("dialog").open || feed.gone) return;
  const button = ORDERS.find(({ key }) => key === event.key.toLowerCase())?.button;
  if (!button || button.hidden) return;
  event.preventDefault();
  button.click();
});

feed.addEventListener("gone", showGone);
feed.addEventListener("change", () => {
  const { view } = feed;
  byId("status").textContent = view.status;
  byId("limits").textContent = `${view.title}. ${view.limits}. Dealer: ${view.dealer}. ${view.pace === "auto" ? "Rounds start by themselves" : "The dealer starts each round"}.`;
  showNotices(feed, [outcome]);
  felt.draw(view);
  commentate(view.round);
  for (const { button, shown, allowed } of ORDERS.filter((order) => order.button)) {
    button.hidden = shown ? !shown(view) : false;
    button.disabled = allowed ? !allowed(view) : false;
  }
});
