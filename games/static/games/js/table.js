// The table page.

import { Chat } from "./common/chat.js";
import { commentate } from "./common/commentary.js";
import { byId } from "./common/dom.js";
import { Feed } from "./common/feed.js";
import { Felt } from "./common/felt.js";
import { IN_LANGUAGE } from "./common/language.js";
import { showGone, showNotices } from "./common/notices.js";
import { followStream } from "./common/stream.js";
import { Controls } from "./table/controls.js";
import { CutNotes } from "./table/cut-notes.js";
import { Cuts } from "./table/cuts.js";
import { DealCheck } from "./table/deal-check.js";
import { LastRound } from "./table/last-round.js";
import { Missed } from "./table/missed.js";
import { askForReminder, remind } from "./table/reminder.js";
import { RunOut } from "./table/run-out.js";
import { Seat } from "./table/seat.js";
import { drawSeatMenu } from "./table/seat-menu.js";
import { alertHeldSeat, alertTurn } from "./table/turn-alert.js";
import { lineFacts, lineInWords } from "./table/waiting.js";

const { table, user, player, barred } = byId("table").dataset;
const feed = new Feed(table, ["proofs", "reminders"]);
const notes = new CutNotes(user, table);
const cuts = new Cuts(feed, notes);
const dealCheck = new DealCheck(feed, notes, notify);
const lastRound = new LastRound(notify);
const seat = new Seat(feed, (request) => controls.attempt(request));
const missed = new Missed(feed, user, seat, notify);
const controls = new Controls(feed, seat, cuts, Boolean(player), barred);
const felt = new Felt(byId("felt"), () => feed.now(), player && !barred ? (number) => seat.buyIn(number) : null);
const chat = new Chat(feed, byId("table").dataset.name, Boolean(player));
const runOut = new RunOut(show);
let shownTerms;

function notify() {
  showNotices(feed, [
    lineInWords(feed.view), seat.notice, missed.notice, ...[lastRound.words, lastRound.timeOut].map((words) => words && ["", words]),
    dealCheck.warning && ["bad", dealCheck.warning, () => dealCheck.warn(null)],
  ]);
}

// The limits and pay tables come with the page, and are fetched again when new terms take effect.
async function followTerms({ game, terms, terms_notice: notice, round }) {
  const [before, now] = [shownTerms, JSON.stringify([game, terms, notice && round?.status === "live" && round.id])];
  shownTerms = now;
  if (!before || before === now) return;
  const response = await fetch(location.href, { headers: { "X-Background": "1", ...IN_LANGUAGE } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const fresh of page.querySelectorAll("#limits, #pay-tables, #game-title")) byId(fresh.id).replaceChildren(...fresh.childNodes);
}

function show() {
  const view = runOut.staged(feed.view);
  const line = lineFacts(view);
  felt.draw({ ...view, reserved: line.full && !line.until });
  controls.draw(view);
  commentate(view.round);
}

feed.addEventListener("gone", () => showGone(feed));
feed.addEventListener("sitting", ({ detail }) => remind(detail, user, seat));
feed.addEventListener("change", () => {
  const { view } = feed;
  lastRound.watch(view);
  seat.watch(view);
  notify();
  show();
  drawSeatMenu(view, seat);
  chat.watch(view);
  alertTurn(view);
  alertHeldSeat(view);
  dealCheck.watch(view);
  cuts.watch(view);
  askForReminder(feed, user, seat);
  followTerms(view);
  followStream(view);
});
