"""`rounds.csv`, `journal.csv`, practice players, and the auditing guide's queries."""

import json
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from random import Random

import duckdb
import pytest
from beancount import loader
from beancount.core.data import Transaction

from games.audit import accounting, daily, seals
from games.audit.close import figures, sign_off
from games.audit.pack import commission, format, journal
from games.audit.pack.reader import Pack
from games.audit.reports import revenue
from games.cards import decks
from games.models import Round, Wager
from games.rules.engine.play import Play
from games.rules.record import replay
from games.rules.registry import GAMES
from ledger import books
from ledger.books.chain import BooksFault
from ledger.cage.drawers import safe, shifts
from ledger.cage.payments import cashier, receipts, reversals
from ledger.controls import approvals
from ledger.core.days import ONE_DAY, Period, calendar
from ledger.models import Exclusion, LogLine, User
from ledger.operators import credit
from tests.benchmarks.policy import ordinary_move
from tests.games.tournaments.field import Field
from tests.support import pages
from tests.support.cast import PLAYERS, Scene, key, user
from tests.support.operators import Partner
from tests.support.servers import ROOT
from tests.support.wallets import Wallet

from .conftest import a_days_work
from .test_exports import download, rows_of
from .test_pack import read, sign_again, verify
from .test_pack_cells import other, passes, written


def assert_within_rounding(row):
    """The formula and the bound that docs/auditor/pack.md gives."""
    due = Fraction(int(row["commission_base"]) * int(row["commission_bps"]), 10_000)
    if row["commission_cap"] not in (None, ""):
        due = min(due, int(row["commission_cap"]))
    assert 0 <= due - int(row["commission"]) < max(int(row["roundings"]), 1), row


def row_of(key, terms, felt):
    events = [public for public, _ in felt.events]
    return commission.of(key, terms, GAMES[key].version, events)


@pytest.mark.parametrize("game", GAMES)
def test_the_formula_gives_the_commission_of_worked_and_random_rounds(game):
    examples = (ROOT / f"tests/games/rules/examples/{game}.jsonl").read_text().splitlines()
    records = [each for each in map(json.loads, examples) if each["expect"].get("finished")]
    played = [(each.get("terms", {}), replay(each).play.felt) for each in records]
    luck = Random(1)
    for _ in range(150):
        terms = {"commission_bps": luck.choice([0, 333, 500, 1000])}
        if GAMES[game].is_poker:
            terms["commission_cap"] = luck.choice([None, 0, 40, 300])
        rules, stacks = GAMES[game].under(terms), {n: luck.randint(1000, 1900) for n in (1, 2, 3)}
        luck.shuffle(deck := list(rules.deck(3)))
        play = Play(rules, stacks, deck, 1 if rules.is_poker else None)
        while not play.finished:
            prompt = next(iter(play.felt.prompts.values()))
            play.move({"seat": prompt["seat"], **ordinary_move(prompt, luck)})
        played.append((terms, play.felt))
    for terms, felt in played:
        row = row_of(game, terms, felt)
        assert_within_rounding(row._asdict())
        assert row.commission == felt.commission
        if GAMES[game].is_poker:
            assert row.pot == sum(e["amount"] for e, _ in felt.events if e["kind"] == "win")


def test_a_round_with_no_flop_has_a_pot_without_the_uncalled_bet_and_no_base():
    line = (ROOT / "tests/games/rules/examples/holdem.jsonl").read_text().splitlines()[0]
    assert row_of("holdem", {}, replay(json.loads(line)).play.felt) == (250, 0, 500, 300, 0, 0)


def test_exports_give_the_packs_rounds_in_currency_units(sqlite, export, api):
    a_days_work()
    packed, listed = read(export(), "rounds.csv"), rows_of(download(api, export="rounds"))
    assert [row["status"] for row in packed] == ["finished"] * 3 + ["void"]
    assert list(listed[0]) == [*packed[0], "currency", "table_name"]
    assert [row["table_name"].lstrip("'") for row in listed] == [
        Round.objects.get(pk=row["round"]).table.name for row in packed
    ]
    for minor, units in zip(packed, listed, strict=True):
        assert_within_rounding(minor)
        for name in ("pot", "commission_base", "commission"):
            assert Decimal(units[name]) * 100 == int(minor[name])
    assert len(rows_of(download(api, export="rounds", game="as-nas", player="player1"))) == 2


def approve(request):
    approvals.decide(type(request), user("supervisor"), request.pk, True)


@pytest.fixture
def days(either_database, clock):
    """Three days with every kind of money. A round with a practice player spans the first two."""
    decks.source.set(Random(1))
    User.objects.filter(username="player3").update(is_practice=True)
    first, teller = calendar().day_of(clock.now), user("cashier")
    safe.count(user("supervisor"), 5000_00)
    crossing = a_days_work()
    cashier.deposit(teller, user("player1"), 70_00, key(), method="card")
    cashier.deposit(teller, user("player3"), 9_00, key(), method="bank")
    books.post([receipts.posting(None, user("player3"), "deposit", 4_00, key(), "")])
    wrong = cashier.deposit(teller, user("player2"), 50_00, key())
    cashier.withdraw(teller, user("player2"), 20_00, key())
    shift = shifts.current(teller)
    shifts.count(teller, shift.pk, shifts.expected(shift) - 48_00, "Short")
    shifts.approve(user("supervisor"), shift.pk)
    clock.jump(86_400)
    crossing.act("pause")
    crossing.act("resume")
    crossing.finish()
    approve(reversals.ask(teller, wrong.sequence, "Mistyped", "deposit", amount=5_00))
    with Wallet() as wallet:
        acme = Partner("Acme", wallet)
        acme.launch().sit(Scene(), 30_00)
    credit.settle(user("manager"), acme.row, credit.FROM_OPERATOR, 12_00, "Wire", key())
    clock.jump(86_400)
    approve(safe.ask(teller, "drop", 1000_00, key(), with_bank=True))
    clock.jump(86_400)
    return [first + n * ONE_DAY for n in range(3)]


def by_beancount(rows):
    """Return each day's changes by account code, from a ledger that beancount accepts."""
    text = [f"2000-01-01 open Assets:{code}" for code in {row["account"] for row in rows}]
    for day in sorted({row["gaming_day"] for row in rows}):
        text.append(f'{day} * "Gaming day"')
        text += (
            f"  Assets:{row['account']} {row['debit']} - {row['credit']} {row['currency']}"
            for row in rows
            if row["gaming_day"] == day
        )
    entries, errors, _ = loader.load_string("\n".join(text))
    assert not errors
    return {
        each.date: Counter({p.account[7:]: int(p.units.number * 100) for p in each.postings})
        for each in entries
        if isinstance(each, Transaction)
    }


def test_the_journal_balances_in_beancount_and_agrees_with_each_close(days, api, export, clock):
    api("manager", "PATCH account-codes/", {"cash": "Till"})
    rows = rows_of(download(api, export="journal"))
    changes, balances = by_beancount(rows), Counter()
    assert list(changes) == days
    for day in days:
        close = figures.of(day)
        balances.update(moved := changes[day])
        owed, [own, *theirs] = close["owed"]["close"], close["operators"]
        assert balances["Till"] == close["cash"]["closing"] + close["safe"]["closing"]
        assert -balances["2000"] == sum(owed.values()) - owed["practice"]
        assert -moved["4000"] == sum(each["house"] for each in (own, *theirs))
        assert -moved["4010"] == sum(each["commission"] for each in (own, *theirs))
    known = {"1010": (70 + 12 + 1000 - 5000) * 100, "1100": 18_00, "6000": 3_00, "6010": -2_50}
    assert {code: balances[code] for code in known} == known

    sign_off.sign(user("supervisor2"), days[0], "Seen", "")
    daily.close_day(clock.now)  # The same again, from stored totals.
    assert rows_of(download(api, export="journal")) == rows
    for day in days:
        verify(pack := export(day, day))
        net = [int(row["debit"]) - int(row["credit"]) for row in read(pack, "journal.csv")]
        assert net == list(changes[day].values())


@pytest.fixture
def pack(sqlite, export):
    User.objects.filter(username="player3").update(is_practice=True)
    a_days_work()
    return export()


@pytest.mark.parametrize("name", format.LATER_FILES)
def test_a_changed_missing_or_repeated_row_fails(pack, name):
    assert passes(verify, pack)
    rows = read(pack, name)
    forgeries = [rows + rows[-1:], rows[:-1], rows[1:]]
    for column in rows[0]:
        forgeries.append([rows[0] | {column: other(rows[0][column])}, *rows[1:]])
        forgeries.append([*rows[:-1], rows[-1] | {column: other(rows[-1][column])}])
    manifest = json.loads((pack / format.MANIFEST).read_text())
    for forged in forgeries:
        (pack / name).write_bytes(written(name, forged) if forged else b"player_id,player\r\n")
        manifest["files"][name]["rows"] = len(forged)
        (pack / format.MANIFEST).write_text(json.dumps(manifest))
        sign_again(pack)
        assert not passes(verify, pack), forged


def test_a_journal_whose_cash_is_not_that_of_the_cash_records_fails(sqlite, export, monkeypatch):
    """The writer and the verifier share their arithmetic, so only this tie finds a fault in it."""
    safe.count(user("supervisor"), 5000_00)
    verify(export())
    monkeypatch.setattr(journal.Day, "from_bank", lambda *_: None)
    with pytest.raises(BooksFault, match=r"cash in journal\.csv does not agree with cash\.csv"):
        verify(export())


def test_a_person_passed_off_as_a_practice_player_is_caught(sqlite, export, clock):
    day = calendar().day_of(clock.now)
    clock.jump(86_400 + 60)
    honest = export(day, day)
    User.objects.filter(username="player1").update(is_practice=True)
    for check in (
        lambda: verify(export(day, day), honest),
        lambda: seals.check_against(Pack(honest)),
    ):
        with pytest.raises(BooksFault, match="is a practice player only"):
            check()
    sign_off.sign(user("supervisor"), day, "Seen", "")
    User.objects.update(is_practice=False)
    with pytest.raises(BooksFault, match=r"does not agree with practice-players\.csv"):
        verify(export(day, day))


def test_the_report_and_the_close_leave_practice_players_out_alike(days, settings):
    settings.CASINO_LARGE_WIN = 1
    report = revenue.report(Period(days[0], days[-1]))
    for row in report.days:
        for when, owed in figures.of(row["day"])["owed"].items():
            owed["wallets"] += owed.pop("undelivered")
            assert {place: row[f"{place}_{when}"] for place in owed} == owed
    assert report.days[0]["practice_close"]
    assert Wager.objects.filter(net__gt=0, player__is_practice=True).exists()
    assert {win["name"] for win in report.large_wins} == {"player1", "player2"}
    assert figures.of(days[0])["cash"]["no_drawer"] == 0


def test_only_a_manager_sets_the_account_codes_and_that_is_logged(sqlite, api, signed_in):
    assert api("supervisor", "PATCH account-codes/", {"bank": "7"}).status_code == 403
    assert api("manager", "PATCH account-codes/", {"bank": " "}).status_code == 400
    pages.send(signed_in("manager").get("/admin/exports/account-codes/"), "main", bank="090")
    line = LogLine.objects.get(action="set_account_codes")
    assert (line.before, line.after) == ({"bank": "1010"}, {"bank": "090"})
    assert api("auditor", "GET account-codes/").json()["bank"] == "090"
    assert "Bank090" in pages.words(signed_in("auditor").get("/admin/exports/account-codes/"))


def test_a_shared_account_code_is_asked_about(sqlite, signed_in):
    asked = pages.send(signed_in("manager").get("/admin/exports/account-codes/"), "main", bank=1000)
    assert "Cash and Bank share the code 1000" in pages.words(asked)
    assert accounting.codes()["bank"] == "1010"
    pages.agree(asked)
    assert accounting.codes()["bank"] == "1000"


def test_the_api_warns_of_a_code_only_when_it_becomes_shared(sqlite, api):
    answers = [api("manager", "PATCH account-codes/", {"bank": "1000"}).json() for _ in range(2)]
    assert [[w["code"] for w in each["warnings"]] for each in answers] == [["shared_code"], []]


def test_a_journal_takes_no_filter(sqlite, api):
    refused = api("auditor", "POST exports/", {"export": "journal", "game": "holdem"})
    assert refused.json()["error"]["code"] == "bad_export"


def answers_to_the_guide(pack):
    sql = (ROOT / "docs/auditor/README.md").read_text().split("```sql")[1].split("```")[0]
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute("SET file_search_path = ?", [str(pack)])
        return [database.sql(query).fetchall() for query in sql.split(";")[:-1]]


def test_the_guides_queries_count_a_tournaments_fees_and_its_pool(sqlite, export, clock):
    Field(clock, 2).finish()
    Field(clock, entrants=3).enter("player1")
    by_game, _, _, owed, _ = answers_to_the_guide(export())
    assert by_game == [(calendar().day_of(clock.now), "tournament fees", 3 * 50)]
    assert dict(owed)["prizes"] == 10_00


def test_the_guides_queries_give_what_the_live_books_do(sqlite, export, clock):
    decks.source.set(Random(1))
    User.objects.filter(username="player3").update(is_practice=True)
    scenes = [Scene(game, PLAYERS) for game in sorted(GAMES)]
    for scene in scenes * 2:
        scene.play()
        clock.jump(10)
    assert answers_to_the_guide(export())[-1] == []
    last = Round.objects.latest("pk")
    since = last.started_at - timedelta(seconds=5)
    away = {"kind": "exclusion", "source": "player", "until": since + timedelta(days=1)}
    Exclusion.objects.create(player=user("player2"), at=since, **away)

    by_game, due, wins, owed, excluded = answers_to_the_guide(export())
    report = revenue.report(Period(day := calendar().day_of(clock.now), day))
    assert by_game == [(day, row["game"], row["revenue"]) for row in report.games if row["revenue"]]
    assert [(game, taken, wrong) for game, _, taken, wrong in due] == [
        (row["game"], row["commission"], 0) for row in report.games
    ]
    won = Wager.objects.filter(net__gt=0).exclude(player=user("player3")).order_by("-net", "round")
    assert wins == list(won.values_list("round", "player__username", "round__game", "net")[:10])
    seated = sum(s.stacks()["player1"] + s.stacks()["player2"] for s in scenes)
    assert owed == [("seat", seated), ("wagers", 0), ("wallet", 2 * 50_000)]
    assert excluded == [("player2", last.pk, "exclusion")]
