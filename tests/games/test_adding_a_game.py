"""A fourth game costs one rules file and one registry line, as the docs say."""

from dataclasses import dataclass

from games.audit.pack.check import check_pack
from games.audit.pack.reader import Pack
from games.audit.pack.writer import write_pack
from games.demo.simulation import simulate
from games.rules.engine.sheet import Section
from games.rules.engine.terms import term
from games.rules.fairness.proof import check_proof
from games.rules.poker.base import Poker
from games.rules.poker.ranking import strength
from games.rules.registry import GAMES
from games.tables.history import proof_for
from ledger.core.days import Period
from ledger.models import House
from tests.support.cast import Scene


@dataclass(frozen=True)
class Showhand(Poker):
    key, title, summary = "showhand", "Showhand", "A few hidden cards, and one betting round."
    demo_tables = {"Annex": {}}
    max_players = 6

    dealt: int = term("Cards dealt", "choice", 3, options=(3, 5))

    def deal_and_bet(self, felt, betting):
        for seat in betting.live * self.dealt:
            felt.deal(seat)
        yield from betting.round_from(betting.live[0])

    def strength(self, cards):
        return strength(cards)

    def confidence(self, cards):
        return 0.9 if strength(cards)[0] else 0.3

    def sheet(self, money):
        return [Section("The deal", [f"{self.dealt} cards each."]), *self.shared_sheet(money)]


def test_a_registered_game_is_played_shown_proved_and_audited(
    sqlite, monkeypatch, signed_in, tmp_path
):
    monkeypatch.setitem(GAMES, Showhand.key, Showhand)
    assert "Cards dealt" in signed_in("dealer").get("/admin/tables/new/showhand/").text
    scene = Scene("showhand", ["player1", "player2"], terms={"dealt": 5})
    assert len(scene.play()["seats"][0]["cards"]) == 5
    player = signed_in("player1")
    assert "Showhand" in player.get("/").text
    assert "5 cards each." in player.get(f"/tables/{scene.id}/rules/").text

    House.objects.update(is_demo=True)
    for ended in simulate(5, seed=1, games=["showhand"]):
        assert check_proof(proof_for(ended, ended.seats[0]["player"])) >= 3
    write_pack(tmp_path, Period(), lambda share: None)
    assert check_pack(Pack(tmp_path)).rounds == 7
