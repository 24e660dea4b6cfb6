import pytest
from django.core.management import call_command
from django.db import DatabaseError, IntegrityError, connection, transaction

from ledger import books
from ledger.books import Posting, accounts
from ledger.books.chain import BooksFault
from ledger.books.verify import verify_books
from ledger.core.db import schema
from ledger.core.db.writes import Writes
from ledger.core.refusals import Refusal
from ledger.models import Account, Entry, Transfer
from tests.support.cast import FUNDS, Scene, user, wallet
from tests.support.tampering import guards_lifted, run_sql


def withdrawal(key, amount, name="player1"):
    return Posting(key, "withdrawal", accounts.wallet(user(name).pk), accounts.CAGE, amount)


def test_a_transfer_is_two_entries_that_carry_their_balances(either_database):
    posted = books.post([withdrawal("a", 300), withdrawal("b", 200)])
    entries = Entry.objects.filter(transfer__in=posted.transfer_ids, account__kind="wallet")
    found = entries.order_by("sequence").values_list("sequence", "amount", "balance_after")
    assert list(found) == [(2, -300, FUNDS - 300), (3, -200, FUNDS - 500)]
    assert sum(Account.objects.values_list("balance", flat=True)) == 0
    assert verify_books() == 10


def drafted(*postings):
    books.Draft(postings).post(postings, writes := Writes())
    return writes


def test_a_draft_moves_nothing_until_its_rows_are_sent(either_database):
    writes = drafted(withdrawal("a", 300))
    assert wallet("player1") == FUNDS
    with transaction.atomic():
        writes.send()
    assert wallet("player1") == FUNDS - 300
    assert verify_books() == 8


@pytest.mark.parametrize("key", ["a", "another"])
def test_a_draft_fails_if_its_account_has_been_posted_to_since(either_database, key):
    writes = drafted(withdrawal("a", 300))
    books.post([withdrawal(key, FUNDS)])
    with pytest.raises(IntegrityError), transaction.atomic():
        writes.send()
    assert (wallet("player1"), verify_books()) == (0, 8)


def test_the_same_key_returns_the_first_result_even_when_the_money_is_gone(either_database):
    first = books.post([withdrawal("a", FUNDS)])
    assert books.post([withdrawal("a", FUNDS)]).transfer_ids == first.transfer_ids
    for other in (withdrawal("a", 1), withdrawal("a", FUNDS, "player2")):
        with pytest.raises(Refusal, match="went through: a transfer of"):
            books.post([other])
    assert (wallet("player1"), wallet("player2")) == (0, FUNDS)


def test_a_batch_that_would_overdraw_posts_nothing(either_database):
    with pytest.raises(Refusal, match=r"holds \$0.01, which does not cover \$0.02"):
        books.post([withdrawal("a", FUNDS - 1), withdrawal("b", 2)])
    assert (wallet("player1"), Transfer.objects.count()) == (FUNDS, 3)


@pytest.mark.parametrize("amount", [0, -1, 1.0, True, 10**15])
def test_an_amount_is_a_positive_whole_number(sqlite, amount):
    with pytest.raises(Refusal, match="whole number"):
        books.post([withdrawal("a", amount)])


def test_a_clock_that_steps_back_does_not_date_an_entry_before_its_predecessor(sqlite, clock):
    first = books.post([withdrawal("a", 1)])
    clock.jump(-60, house_up=False)
    assert books.post([withdrawal("b", 1)]).at == first.at


def test_the_database_itself_refuses_to_rewrite_history_or_overdraw(either_database):
    Scene(players=["player1"]).play()
    tables = "ledger_transfer ledger_entry ledger_logline games_round games_archive games_wager"
    for table in tables.split():
        wipe = f"TRUNCATE {table} CASCADE"
        if connection.vendor == "sqlite":
            wipe = f"REPLACE INTO {table} SELECT * FROM {table}"
        key = "round_id" if table == "games_archive" else "id"
        for statement in (f"UPDATE {table} SET {key} = {key}", f"DELETE FROM {table}", wipe):
            with pytest.raises(DatabaseError, match="append-only"), connection.cursor() as cursor:
                cursor.execute(statement)
    with pytest.raises(IntegrityError):
        Account.objects.filter(kind="wallet").update(balance=-1)


def test_missing_guards_are_noticed_and_migrate_puts_them_back(either_database):
    assert schema.missing_guards() == []
    with guards_lifted():
        assert "ledger_entry_no_update" in schema.missing_guards()
        call_command("migrate", verbosity=0)
        assert schema.missing_guards() == []


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("UPDATE ledger_entry SET amount = 1 WHERE id = 2", "entry 1: 0 and 1 do not make"),
        ("UPDATE ledger_transfer SET reason = 'x' WHERE id = 2", "cage, entry 2: the hash"),
        ("UPDATE ledger_transfer SET amount = 1 WHERE id = 2", "transfer 2: its entries"),
        ("DELETE FROM ledger_entry WHERE id = 1", "cage, entry 2: expected entry 1"),
        ("DELETE FROM ledger_entry WHERE id = 5", "cage: its chain ends at entry 2"),
        ("DELETE FROM ledger_transfer WHERE id = 3", "cage: its chain ends at entry 2"),
        ("UPDATE ledger_account SET balance = 5 WHERE name = 'cage'", "stored balance is 5"),
    ],
)
def test_verification_names_the_first_fault(sqlite, statement, fault):
    run_sql(statement)
    with pytest.raises(BooksFault, match=fault):
        verify_books()
