"""What a long past costs: play, the console, the day's work, and an audit pack.

It plays a day of 10,000 entries, copies that inside PostgreSQL to make a long history, and counts
the rows that each operation reads from tables and indexes. It also divides each table's size by the
number of rounds. Ten million entries take about a quarter of an hour and 10 GB.
"""

import shutil
import time
from functools import partial

from django.db import connection
from django.test import Client
from django.utils import timezone

from games.audit import seals
from games.models import Round
from ledger.core.days import ONE_DAY, calendar
from ledger.models import Entry
from ledger.users import sessions
from ledger.web.listing import Listing
from tests.support import cast

from . import history, long_past, packs

# Measures of the same work differ by about this much: a share, and for rows also a number.
SAME, FEW_ROWS = 1.25, 200
DAY, SHORT_PAST = 10_000, 100_000
MOST_BYTES_A_ROUND = 24_000
REPORTS = ("takings", "returns", "cards", "voids", "operators", "shift")


class Regular:
    """The player with the longest history, at a table with two others."""

    def __init__(self, player):
        self.name = player.username
        secret = sessions.issue_token(player, "growth")[1]
        self.client = Client(headers={"Authorization": f"Bearer {secret}", "Host": "localhost"})
        self.scene = cast.Scene("asian-stud", [self.name, "player1", "player2"], cast.FUNDS // 4)

    def requests(self):
        """Deal, give the requests by name, and finish the round once they have been made."""
        self.scene.act("deal")
        ante = self.scene.asked(self.name) | {"action": "ante", "amount": 500}
        path = f"/api/v1/tables/{self.scene.id}/moves/"
        yield "move", partial(self.client.post, path, ante, content_type="application/json")
        for name, path in (
            ("lobby", "tables/"),
            ("balance", "me/"),
            ("statement", "me/statement/"),
        ):
            yield name, partial(self.client.get, f"/api/v1/{path}")
        for name in ("player1", "player2"):
            self.scene.move(name, "pass")
        self.scene.finish()
        with_chips = self.scene.stacks()[self.name]
        if with_chips < 5000:
            self.scene.leave(self.name)
            self.scene.sit(self.name, cast.FUNDS // 4)


def give_a_past(entries, **options):
    """Returns the player who took part in all of it. Their statement always fills a page."""
    players = history.enrol(max(entries // 1000, 5), "past")
    # Even the short past must have more receipts than a list counts.
    for _ in range(120):
        cast.deposit(players[0].username, 1)
    history.fill(players, entries=entries, **options)
    return players[0]


def everyday(house, entries):
    """The rows that PostgreSQL reads for the same work, after a short past and a long one."""
    house.open_books("day")
    give_a_past(DAY, by_step=True)
    sizes, sides = [], []
    for name, size in (("short", min(SHORT_PAST, entries // 2)), ("long", entries)):
        house.use("postgres")
        house.postgres.sql(f"CREATE DATABASE {name} TEMPLATE day")
        house.use(name)
        long_past.repeat(max(size // DAY, 2))
        stored = long_past.bytes_a_round()
        sizes.append(Entry.objects.count())
        sides.append({what: _cost(work) for what, work in _a_days_work()})
    rows, ms = ({n: [side[n][place] for side in sides] for n in sides[0]} for place in (0, 1))
    growing = [name for name, (few, many) in rows.items() if many > SAME * few + FEW_ROWS]
    figure = {"entries": sizes, "rows_read": rows, "ms": ms, "growing": growing}
    total = sum(parts["rows"] + sum(parts["indexes"].values()) for parts in stored.values())
    size = {"total": total, "target": MOST_BYTES_A_ROUND, **stored}
    return figure | {"bytes_a_round": size, "met": not growing and total <= MOST_BYTES_A_ROUND}


def _a_days_work():
    regular = Regular(cast.user("past0"))
    for _, request in regular.requests():  # So that today has a round.
        request()
    yield from regular.requests()
    staff = Client(headers={"Host": "localhost"})
    staff.force_login(cast.user("supervisor"), "casino.signin.sessions.Passwords")
    today = calendar().day_of(timezone.now())
    days = {"from": today - 2 * ONE_DAY, "to": today}
    for name in REPORTS:
        yield f"report {name}", partial(staff.get, f"/api/v1/reports/{name}/", days)
    yield "close", partial(staff.get, f"/api/v1/closes/{today - ONE_DAY}/")
    yield "close, so far today", partial(staff.get, f"/api/v1/closes/{today}/")
    for listing in Listing.__subclasses__():
        yield f"list {listing.slug}", partial(staff.get, f"/admin/{listing.slug}/")
    last = Round.objects.filter(table__name__startswith="Old").latest("pk")
    yesterday = dict.fromkeys(("first", "last"), today - ONE_DAY)
    searches = {
        "a number": {"q": last.pk},
        "a time": {"q": f"{timezone.localtime(last.ended_at):%Y-%m-%d %H:%M:%S}"},
        "a player": {"q": "player1"},
        "an amount": {"q": "987.65"},
        "a player in a day": {"q": "player1", **yesterday},
        "an amount in a day": {"q": "987.65", **yesterday},
    }
    for slug in ("entries", "rounds", "wagers", "receipts"):
        for name, asked in searches.items():
            yield f"search {slug} for {name}", partial(staff.get, f"/admin/{slug}/", asked)
    yield "seal", lambda: seals.seal_until(timezone.now())


def _cost(work):
    """Rows read from tables and indexes, and milliseconds."""
    before, started = _rows_so_far(), time.perf_counter()
    answer = work()
    spent = time.perf_counter() - started
    assert getattr(answer, "status_code", 200) == 200, answer.request
    return _rows_so_far() - before, round(1000 * spent)


def _rows_so_far():
    with connection.cursor() as cursor:
        # A parallel worker would report its rows late.
        cursor.execute("SET max_parallel_workers_per_gather = 0; SELECT pg_stat_force_next_flush()")
        cursor.execute(
            "SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)"
            " + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)"
        )
        return int(cursor.fetchone()[0])


def pack(house, entries):
    """One run of each command at each size: the larger takes minutes."""
    rows, costs = [], {"export": [], "verify": []}
    for size in (entries // 10, entries):
        _books_of(house, size)
        rows.append(Entry.objects.count())
        folder = house.folder / "pack"
        python = partial(packs.todays_python, env=house.environment())
        costs["export"].append(packs.cost(python, "export_ledger", "--out", folder))
        costs["verify"].append(packs.cost(python, "verify_ledger", "--pack", folder))
        shutil.rmtree(folder)
    figure = {
        name: {
            "seconds": [round(small[0], 1), round(large[0], 1)],
            "peak_mb": [round(small[2]), round(large[2])],
            "growth": round(large[0] / small[0], 1),
        }
        for name, (small, large) in costs.items()
    }
    met = all(
        max(each["peak_mb"]) < packs.MEMORY_MB and each["growth"] <= 10 * SAME
        for each in figure.values()
    )
    return {"entries": rows, **figure, "met": met}


def _books_of(house, entries):
    """Use a database of this size, made once. Returns its regular."""
    name = f"past{entries}"
    if house.postgres.sql(f"SELECT 1 FROM pg_database WHERE datname = '{name}'"):
        house.use(name)
        return cast.user("past0")
    house.open_books(name)
    return give_a_past(entries)
