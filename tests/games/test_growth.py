"""Everyday requests cost a fixed number of queries, however long the house's past is."""

from functools import partial
from random import Random

import pytest
from django.db import connection
from django.http import HttpResponse
from django.test.utils import CaptureQueriesContext, override_settings
from django.utils import timezone

from games.audit import daily
from games.cards import decks
from games.models import Archive, Round
from ledger.books import accounts
from ledger.core.days import ONE_DAY, calendar
from ledger.models import Account, Entry, User
from ledger.web.operations import PAGE
from tests.benchmarks import history, long_past
from tests.benchmarks.growth import Regular, give_a_past
from tests.support import cast
from tests.support.pages import rows

# With the query that finds the caller. The move is an ante, which reads its player again.
QUERIES = {"move": 4, "lobby": 2, "balance": 5, "statement": 5}
# A small table is rightly scanned whole. These are not small for long.
GROWING = "ledger_entry ledger_transfer games_round games_archive games_wager".split()

API_LISTS = {
    "past0": ("me/rounds/", "me/statement/"),
    "auditor": ("players/", "accounts/", "accounts/{wallet}/entries/", "staff-log/"),
}
PAGE_LISTS = {
    "past0": ("/rounds/", "/account/statement/"),
    "auditor": tuple(
        f"/admin/{slug}/" for slug in "players rounds accounts entries receipts log".split()
    ),
}


def queries_of(request):
    with CaptureQueriesContext(connection) as captured:
        response = request()
    assert response.status_code == 200
    return response, [query["sql"] for query in captured]


def everyday_queries(regular):
    return {name: len(queries_of(request)[1]) for name, request in regular.requests()}


def rows_read(request):
    """How many rows PostgreSQL read from tables and indexes, to answer the request."""

    def so_far():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_stat_force_next_flush()")
            cursor.execute(
                "SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE relname = ANY(%s))"
                " + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)",
                [GROWING],
            )
            return cursor.fetchone()[0]

    before = so_far()
    assert request().status_code == 200
    return so_far() - before


def test_a_move_the_lobby_a_balance_and_a_statement_take_a_fixed_number_of_queries(postgres):
    regular = Regular(give_a_past(1000))
    assert everyday_queries(regular) == QUERIES

    for game in ("as-nas", "baseball"):
        cast.Scene(game, ["player1", "player2"])
    history.fill([cast.user(regular.name), *history.enrol(9, "later")], entries=5000)
    assert everyday_queries(regular) == QUERIES


def test_a_move_late_in_a_long_round_at_a_full_table_takes_no_more_queries(postgres, api):
    decks.source.set(Random(1))  # The last move's count depends on the cards.
    names = [cast.new_player(f"guest{number}") for number in range(6)]
    scene = cast.Scene("baseball", names, terms={"cards": 7, "match_cap": 100})
    scene.act("deal")
    for name in names:
        api(name, "GET me/")  # Makes the token.
    counts = []
    while waiting := scene.on_turn():
        name = waiting[0]
        stay = scene.view(name)["you"]["prompt"]["offers"][1]
        move = scene.asked(name) | {"action": stay["action"]}
        sent = queries_of(lambda: api(name, f"POST tables/{scene.id}/moves/", move))  # noqa: B023
        counts.append(len(sent[1]))

    *during, last = counts
    assert len(during) >= 29
    assert max(*during, last) <= 3  # Even the last, which archives the round.


@pytest.mark.parametrize(
    ("game", "most"), [("asian-stud", 2200), ("as-nas", 1700), ("baseball", 3000)]
)
def test_the_archive_of_a_round_of_five_players_is_small(sqlite, game, most):
    decks.source.set(Random(1))
    cast.Scene(game, [cast.new_player(f"guest{number}") for number in range(5)]).play()
    assert len(Archive.objects.get().body) <= most


@pytest.mark.slow
def test_a_search_for_a_time_or_a_player_reads_a_fixed_number_of_rows(postgres, signed_in):
    """The books have over 30,000 transfers, 4,000 wagers and 5,000 receipts. `past0` was in
    every round."""
    give_a_past(1500)
    long_past.repeat(40)
    client, ends = signed_in("auditor"), Round.objects.order_by("ended_at")
    most = {("entries", "player1"): 400, ("entries", "past0"): 3000}
    most["receipts", "player1"] = 500
    for ended in (ends.first(), ends[ends.count() // 2], ends.last()):
        time = f"{timezone.localtime(ended.ended_at):%Y-%m-%d %H:%M:%S}"
        most |= {("entries", time): 3000, ("wagers", time): 700, ("rounds", time): 500}
    pages = {(slug, q): partial(client.get, f"/admin/{slug}/", {"q": q}) for slug, q in most}
    read = {search: rows_read(page) for search, page in pages.items()}
    assert all(read[search] <= most[search] for search in most), read
    assert all(rows(page()) for page in pages.values())


@pytest.mark.slow
def test_a_close_reads_no_whole_table_of_a_long_past(postgres, api):
    give_a_past(2000)
    long_past.repeat(30)
    today = calendar().day_of(timezone.now())
    assert rows_read(lambda: api("supervisor", f"GET closes/{today}/")) < 1500
    # Four of its queries may each read that day's entries.
    a_day = Entry.objects.count() // 30
    assert rows_read(lambda: api("supervisor", f"GET closes/{today - ONE_DAY}/")) < 5 * a_day


@pytest.mark.slow
def test_a_million_entries_add_no_queries_and_no_rows_to_read(postgres):
    regular = Regular(give_a_past(1_000_000))
    assert Entry.objects.count() >= 1_000_000
    assert everyday_queries(regular) == QUERIES
    read = {name: rows_read(request) for name, request in regular.requests()}
    # A page of a statement reads an entry and a transfer for each line.
    assert 2 * PAGE <= read.pop("statement") < 3 * PAGE
    assert max(read.values()) < 100, read


@pytest.mark.slow
def test_lists_stay_paged_and_take_no_more_queries_in_a_large_house(postgres, api, signed_in):
    def list_queries():
        wallet = Account.objects.get(name=accounts.wallet(regular.pk)).pk
        counts = {}
        for name, paths in API_LISTS.items():
            api(name, "GET me/")
            for path in paths:
                line = f"GET {path.format(wallet=wallet)}"
                response, queries = queries_of(lambda: api(name, line))  # noqa: B023
                assert len(response.json()["results"]) == PAGE, path
                assert response.json()["next"], path
                counts[path] = len(queries)
        for name, paths in PAGE_LISTS.items():
            client = signed_in(name)
            client.get("/")  # The session notes the minute.
            for path in paths:
                response, queries = queries_of(lambda: client.get(path))  # noqa: B023
                assert PAGE // 2 <= response.text.count("<tr") <= PAGE + 5, path
                # Once a minute, a request also renews the session.
                _, again = queries_of(lambda: client.get(path))  # noqa: B023
                counts[path] = min(len(queries), len(again))
        return counts

    regular, *others = history.enrol(2 * PAGE, "past")
    for _ in range(2 * PAGE):
        cast.deposit(regular.username, 1)
    heads_up = {"seats": 2, "floor": [("as-nas", {})]}
    history.fill([regular, *others], rounds=2 * PAGE, **heads_up)
    when_small = list_queries()

    history.fill([regular, *history.enrol(10_000, "crowd")], rounds=100_000, **heads_up)
    assert User.objects.count() > 10_000
    assert Round.objects.count() >= 100_000
    # A list that is too long to count is not totalled either.
    assert list_queries() == when_small | {"/admin/rounds/": when_small["/admin/rounds/"] - 1}


@pytest.mark.slow
def test_a_seal_a_close_and_a_years_reports_read_no_more_rows_after_a_long_past(
    postgres, api, clock
):
    def quiet_days_rows():
        daily.close_day(next_day())  # Seals the past.
        cast.deposit("player1", 1)
        day = calendar().day_of(clock.now)
        year = {"from": day - 364 * ONE_DAY, "to": day + ONE_DAY}
        sealing = rows_read(lambda: daily.close_day(next_day()) or HttpResponse())
        reports = ("takings", "returns", "cards", "voids", "operators", "shift")
        paths = [f"closes/{day}", *(f"reports/{name}" for name in reports)]
        read = {p: rows_read(lambda: api("supervisor", f"GET {p}/", year)) for p in paths}  # noqa: B023
        return [sealing, *read.values()]

    def next_day():
        clock.jump(86_400)
        return clock.now

    players = history.enrol(20, "past")
    with override_settings(CASINO_RECHECK_MINUTES=0):
        history.fill(players, entries=20_000)
        short = quiet_days_rows()
        history.fill(players, entries=200_000)
        long = quiet_days_rows()
    assert max(short[1], *long) < 5_000, (short, long)
