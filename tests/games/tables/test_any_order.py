"""Whatever players, staff and the clocks do, in any order, chips are kept and tables move on."""

from contextlib import suppress
from datetime import timedelta
from random import Random

import pytest
from django.db.models import Sum

from games.audit import seals
from games.audit.pack.check import check_pack
from games.audit.pack.reader import Pack
from games.audit.pack.writer import write_pack
from games.cards import decks
from games.models import Round, VoidRequest
from games.rules.registry import GAMES
from games.tables.engine import lifecycle, loading, rounds
from games.tables.players import seats
from games.tables.staff import dealer_actions, setup, voids
from ledger.books import accounts
from ledger.controls import approvals, holds
from ledger.core.days import Period
from ledger.core.refusals import Refusal
from ledger.models import Account, Transfer
from ledger.users import limits
from tests.support.cast import PLAYERS, Scene, key, user


def deeds(scene, clock, luck):
    """Each with its weight."""
    player, supervisor = user(luck.choice(PLAYERS)), user("supervisor")

    def play():
        if not (scene.round and scene.on_turn()):
            onward = {"closed": "open", "paused": "resume", "open": "deal"}
            return scene.act(onward[scene.view()["status"]])
        name = luck.choice(scene.on_turn())
        offers = scene.view(name)["you"]["prompt"]["offers"]
        offer = luck.choice(offers + offers[1:] * 4)
        amount = offer.get("amount", {}).get(luck.choice(["min", "max"]))
        return scene.move(name, offer["action"], amount=amount)

    def void():
        if scene.round:
            approvals.decide(
                VoidRequest,
                supervisor,
                voids.ask(user("dealer"), scene.round["id"], "Why").pk,
                True,
            )

    settings = [
        {"terms": {"commission_bps": luck.choice([500, 1000])}},
        {"closes_at": clock.now + timedelta(seconds=luck.choice([5, 200]))},
        {"pace": luck.choice(["auto", "dealer"])},
    ]
    actions = ["pause", "resume", "resume", "open", "close", "no-more-bets", "add-time", "sit-out"]
    waits = [0.25, 2, 3, 16, 26, 26, 26, 601]
    return [
        (40, play),
        (14, lambda: clock.pass_(luck.choice(waits), house_up=luck.random() < 0.9)),
        (14, lambda: scene.sit(player.username, luck.choice([1100, 6000]))),
        (8, lambda: scene.act(luck.choice(actions), seat=luck.randint(1, 3))),
        (6, lambda: seats.set_sitting_out(scene.id, player, luck.random() < 0.2)),
        (4, lambda: seats.top_up(scene.id, player, luck.choice([1, 1000]), key())),
        (2, lambda: scene.leave(player.username)),
        (2, void),
        (2, lambda: setup.change_table(supervisor, scene.id, luck.choice(settings))),
        (
            2,
            lambda: (holds.suspend if luck.random() < 0.2 else holds.reinstate)(
                supervisor, player, "Why"
            ),
        ),
        (2, lambda: dealer_actions.set_gaming_stopped(supervisor, luck.random() < 0.2, "Why")),
        (0.3, lambda: limits.set_limit(player, "loss", "day", luck.choice([5000, 20_000]))),
        (0.5, lambda: seals.seal_until(clock.now)),
    ]


def check(table_id, now):
    state = loading.load(table_id)
    table, live = state.table, state.live_round
    on_seats = Account.objects.filter(kind="seat", table_id=table_id)
    assert on_seats.aggregate(n=Sum("balance", default=0))["n"] == sum(state.stacks.values())
    assert not table.fault
    if live:
        staked = Transfer.objects.filter(round_id=live.pk).values_list("player", flat=True)
        asked = [live.players[seat] for seat in rounds.resume(state, live).waiting]
        assert all(map(state.find_seat, [*staked, *asked]))
    else:
        assert accounts.balance(accounts.wagers(table_id)) == 0
    if table.status == "closed":
        assert (state.seats, live, table.due_at) == ([], None, None)
    if table.status == "open" and (live or (table.pace == "auto" and lifecycle.can_start(state))):
        assert table.due_at >= now - timedelta(seconds=0.01)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    ("seed", "steps"), [(0, 250), *(pytest.param(n, 1500, marks=pytest.mark.slow) for n in (1, 2))]
)
def test_any_order_of_deeds_leaves_books_that_verify(
    either_database, clock, tmp_path, game, seed, steps
):
    luck = Random(seed)
    decks.source.set(luck)
    scene = Scene(game, PLAYERS, 3000, pace="auto", min_buy_in=1000, max_buy_in=6000)
    for _ in range(steps):
        clock.now += timedelta(microseconds=50)
        weights, acts = zip(*deeds(scene, clock, luck), strict=True)
        with suppress(Refusal):
            luck.choices(acts, weights)[0]()
        check(scene.id, clock.now)
    assert Round.objects.filter(status="finished").exists()
    seals.verify_house()
    (pack := tmp_path / "pack").mkdir()
    write_pack(pack, Period(), lambda share: None)
    assert check_pack(Pack(pack)).rounds == Round.objects.exclude(ended_at=None).count()
