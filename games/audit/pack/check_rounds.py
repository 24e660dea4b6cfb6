"""Verifies each round of a pack: its deal, its replay, its transfers and its wagers.

Rounds are verified in batches, on other cores where there are any.
"""

import multiprocessing
import os
import signal
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from threading import Thread
from typing import Any

from ledger.books import accounts
from ledger.books.chain import BooksFault, ChainEntry

from ...cards import decks
from ...models import Source, Step
from ...rules.engine.cards import JOKER, PACK
from ...rules.engine.errors import RuleError
from ...rules.engine.felt import Part
from ...rules.engine.game import Game
from ...rules.engine.prompts import TIMEOUT
from ...rules.fairness import by_hand
from ...rules.fairness.sealing import commitment
from ...rules.record import replay
from ...rules.registry import GAMES, game_under
from ...rules.tally import Tally, tally
from ...tables.engine import chips
from . import commission, format
from .reader import reading

_OWN_KEY = {"finished": "result", "void": "void"}
_LATER_KEYS = "game_version", "by_hand", "moved", "tournament"
_COMMON_KEYS = {*format.SEALED_KEYS, *_LATER_KEYS} - {*_OWN_KEY.values()}
_MAKERS = frozenset(Step.By.values)
BATCH = 50
# The process that reads the pack cannot keep more workers than this busy.
_MOST_PROCESSES = 3

Line = dict[str, Any]
# A row of `rounds.csv`, with None for a cell that cannot be verified.
Row = Sequence[str | None]
# Plain tuples pass between processes several times faster than named ones.
Batch = list[tuple[Line, list[tuple[Any, ...]], Row | None]]
# A callback that takes each round's end time and mark, in order.
NoteMark = Callable[[str, str], None]


def check_round(line: Line, transfers: Sequence[ChainEntry], row: Row | None = None) -> None:
    """Verify a round, with the receiving entry of each transfer and any row of `rounds.csv`.

    If its game is not installed, verify all that needs no rules.
    """
    _check_form(line)
    if game := game_under(line["game"], line["terms"]) if line["game"] in GAMES else None:
        known = line["game_version"] in range(1, game.version + 1)
        _require(known, line, f"{game.title} has no version {line['game_version']!r} here")
    (_check_real_cards if "by_hand" in line else _check_deal)(line, game)
    if "tournament" in line:
        _require(
            not (transfers or line["wagers"]), line, "it is a tournament's, yet it moved money"
        )
    events = []
    if line["status"] == "finished" and not game:
        _check_result(line, transfers)
    elif line["status"] == "finished":
        events = _check_finished(line, transfers)
    elif line["status"] == "void":
        _check_void(line, transfers)
    else:
        _require(not transfers, line, "it was never played, yet it moved money")
        empty = line["seats"] == line["moves"] == line["wagers"] == []
        _require(empty, line, "it was never played, yet it has players or moves")
    if row:
        due = format.as_cells(commission.row(line, events, str(row[-1])))
        for column, stated, found in zip(commission.COLUMNS, row, due, strict=True):
            fault = f"its {column} in {format.ROUNDS} should be {found or 'empty'}"
            _require(stated in (found, None), line, fault)


def _require(is_true: bool, line: dict[str, Any], fault: str) -> None:
    if not is_true:
        raise BooksFault(f"round {line['id']}: {fault}")


def _check_form(line: dict[str, Any]) -> None:
    for key in line.keys() - _COMMON_KEYS:
        _require(key == _OWN_KEY.get(line["status"]), line, f"its {key} does not belong in it")
    for time in (line["started_at"], line["ended_at"]):
        format.moment(time)
    if "moved" in line:
        _require(len(line["moved"]) == len(line["moves"]), line, "a move has no maker and time")
        for (by, time), move in zip(line["moved"], line["moves"], strict=True):
            format.moment(time)
            is_clocks, is_timeout = by == Step.By.CLOCK, move["action"] == TIMEOUT
            # In a tournament, the clock also folds, and against the house it bets.
            may_force = move["action"] == "fold" or "button" not in line
            is_forced = is_clocks and "tournament" in line and may_force
            agree = by in _MAKERS and (is_clocks == is_timeout or is_forced)
            _require(agree, line, f"its move {move['action']!r} cannot have been made by {by!r}")


def _check_real_cards(line: dict[str, Any], game: Game | None) -> None:
    reads = line["by_hand"]
    # With no rules, any card may be in the deck, any number of times.
    deck = game.deck(len(line["seats"])) if game else [*PACK, JOKER] * len(reads)
    _require("sealed" not in line, line, "it has both a committed deck and real cards")
    for count, read in enumerate(reads, 1):
        format.moment(read["at"])
        try:
            in_deck = min(by_hand.cards_left(deck, reads[:count]).values()) >= 0
        except RuleError as error:
            raise BooksFault(f"round {line['id']}: {error}") from None
        _require(in_deck, line, f"its read {count} is of a card that was not in the deck")
        _require(read["source"] in Source.values, line, f"its read {count} has no known source")
        if read["event"] in by_hand.CORRECTIONS:
            # A replacement that its own dealer approved is checked against the staff log later.
            approved = read.get("reason") and read.get("approved_by") is not None
            _require(approved, line, "a card was replaced with no reason or no second person")
    as_read = by_hand.dealt_cards(reads) == line["deck"].split()
    _require(as_read, line, "its deck is not the cards that were read")


def _check_deal(line: dict[str, Any], game: Game | None) -> None:
    sealed = line["sealed"]
    format.moment(sealed["at"])
    if sealed.get("lost") and line["status"] != "finished":
        empty = sealed["cards"] == sealed["salts"] == line["deck"] == ""
        _require(empty, line, "its deck is lost, yet it has cards")
        return
    cards = decks.open_deck(sealed["cards"], bytes.fromhex(sealed["salts"]))
    hashes = (card.hash(line["table"], line["number"]) for card in cards)
    _require(commitment(hashes) == sealed["commitment"], line, "its deck is not the one committed")
    if game:
        whole = [(card, number) for number, faces in enumerate(game.sets, 1) for card in faces]
        is_whole = sorted(card[1:3] for card in cards) == sorted(whole)
        _require(is_whole, line, "its committed deck is not whole")
    # Only the rules know how many of the deck's sets were in play.
    sets = {game.sets_in_play(len(line["seats"]))} if game else {card.set for card in cards}
    orders = (decks.in_dealing_order(cards, n, sealed["commitment"], sealed["cuts"]) for n in sets)
    cut = any([card.card for card in order] == line["deck"].split() for order in orders)
    _require(cut, line, "its cards were not dealt in the order that the cuts give")


def _check_finished(line: dict[str, Any], transfers: Sequence[ChainEntry]) -> list[Part]:
    """Return the public events of its replay."""
    replayed = replay(line)
    if replayed.play is None or replayed.result != line["result"]:
        raise BooksFault(f"round {line['id']}: it replays to {replayed.result}, not to its result")
    events = [public for public, _ in replayed.play.felt.events]
    if "by_hand" in line:
        seats = [read["seat"] for read in by_hand.standing(line["by_hand"])[0]]
        as_read = seats == [event["seat"] for event in events if event["kind"] == "card"]
        _require(as_read, line, "its cards did not go to the seats that they were read for")
    if "tournament" in line:
        # A game against the house may have commission in its rules, as part of its odds.
        is_raked = line["result"]["commission"] and GAMES[line["game"]].is_poker
        _require(not is_raked, line, "it is a tournament's, yet took commission")
        return events
    players = {seat["seat"]: seat["player"] for seat in line["seats"]}
    due = chips.postings(line["table"], line["id"], players, enumerate(events))
    for posting, entry in zip(due, transfers, strict=False):
        made = (
            entry.key,
            entry.kind,
            entry.other_account,
            entry.account,
            entry.amount,
            entry.player_id,
        )
        fault = f"transfer {entry.transfer} should be a {posting.kind} of {posting.amount}"
        _require(
            made == posting[:6], line, f"{fault} from {posting.source} to {posting.destination}"
        )
    _require(len(due) == len(transfers), line, f"it has {len(transfers)} of {len(due)} transfers")
    totals = [[seat, *row] for seat, row in tally(events).items()]
    _require(totals == line["wagers"], line, "its wagers do not add up from its replay")
    return events


def _check_result(line: dict[str, Any], transfers: Sequence[ChainEntry]) -> None:
    """Verify, without a replay, that a round's result, wagers and transfers agree."""
    result, nets = line["result"], {seat: Tally(*row).net for seat, *row in line["wagers"]}
    moved = _gains(transfers)
    won = 0
    for seat in line["seats"]:
        net = result["stacks"][str(seat["seat"])] - seat["stack"]
        won += net
        if "tournament" not in line:
            booked = moved[accounts.seat(line["table"], seat["player"])]
            agree = net == booked == nets.get(seat["seat"], 0)
            _require(agree, line, f"the result, wager and transfers of seat {seat['seat']} differ")
    is_whole = not (won + result["house"] + result["commission"])
    _require(is_whole and not moved[accounts.wagers(line["table"])], line, "it loses chips")


def _gains(transfers: Sequence[ChainEntry]) -> Counter[str]:
    gained: Counter[str] = Counter()
    for entry in transfers:
        gained[entry.account] += entry.amount
        gained[entry.other_account] -= entry.amount
    return gained


def _check_void(line: dict[str, Any], transfers: Sequence[ChainEntry]) -> None:
    """Verify the refunds without a replay, because a fault in the rules may be the void's cause."""
    _require("void" in line, line, "it is void, but no void was approved")
    for entry in transfers:
        in_the_middle = accounts.wagers(line["table"]) in (entry.account, entry.other_account)
        _require(in_the_middle, line, f"it is void, yet transfer {entry.transfer} settles it")
    is_even = not any(_gains(transfers).values())
    _require(is_even, line, "it is void, but not every stake went back exactly")


def usable_cores() -> int:
    """Only Linux forks safely, and a fresh process would have to load all of Django again."""
    return min(len(os.sched_getaffinity(0)), _MOST_PROCESSES) if sys.platform == "linux" else 1


@contextmanager
def replaying(cores: int, note_mark: NoteMark | None) -> Iterator[Callable[..., None]]:
    """Yield a function that queues a round and its transfers. All are checked on exit.

    A round's fault takes precedence over a later error in the block, as if the round had been
    checked at once. Use more than one core only in a process that has no threads, because it forks.
    """
    replays = _Replays(cores, note_mark)
    try:
        yield replays.add
    except Exception:
        replays.finish()
        raise
    else:
        replays.finish()
    finally:
        if replays.pool:
            replays.pool.shutdown(cancel_futures=True)


class _Replays:
    def __init__(self, cores: int, note_mark: NoteMark | None) -> None:
        self.cores, self.note_mark = cores, note_mark
        self.pool: ProcessPoolExecutor | None = None
        self.batch: Batch = []
        self.pending: deque[Future[list[tuple[str, str]]]] = deque()

    def add(self, line: Line, transfers: list[ChainEntry], row: Row | None) -> None:
        self.batch.append((line, list(map(tuple, transfers)), row))
        if len(self.batch) < BATCH:
            return
        if self.cores == 1:
            self.finish()
            return
        if not self.pool:
            fork = multiprocessing.get_context("fork")
            self.pool = ProcessPoolExecutor(self.cores, fork, _follow_parent)
        self.pending.append(self.pool.submit(_check_batch, self.batch, bool(self.note_mark)))
        self.batch = []
        self._collect(leaving=4 * self.cores)

    def finish(self) -> None:
        self._collect(leaving=0)
        batch, self.batch = self.batch, []
        self._note(_check_batch(batch, bool(self.note_mark)))

    def _collect(self, leaving: int) -> None:
        try:
            while len(self.pending) > leaving:
                self._note(self.pending.popleft().result())
        except BooksFault:  # Only the first fault is reported.
            self.pending.clear()
            self.batch = []
            raise

    def _note(self, marks: list[tuple[str, str]]) -> None:
        if self.note_mark:
            for at, mark in marks:
                self.note_mark(at, mark)


def _check_batch(batch: Batch, with_marks: bool) -> list[tuple[str, str]]:
    for line, transfers, row in batch:
        with reading(f"round {line['id']}"):
            check_round(line, list(map(ChainEntry._make, transfers)), row)
    return [(line["ended_at"], format.round_mark(line)) for line, *_ in batch if with_marks]


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=wait, daemon=True).start()
