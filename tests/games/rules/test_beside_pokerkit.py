"""Seeded hands with uneven stacks, played here and in PokerKit at once. docs/rules.md lists where
the two differ on purpose, and those places are the only ones passed over."""

from collections import Counter
from random import Random

import pokerkit
import pytest
from pokerkit import Automation, HandHistory, Mode

from games.rules.engine.cards import PACK
from games.rules.engine.felt import clockwise
from games.rules.engine.play import Play
from games.rules.holdem import Holdem
from games.rules.older_rounds import as_of
from games.rules.omaha import Omaha
from games.rules.phh.playing import replay_all
from games.rules.phh.writing import as_text, fields_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
BY_HAND = (Automation.HOLE_DEALING, Automation.BOARD_DEALING, Automation.CARD_BURNING)
AUTOMATIC = tuple(step for step in Automation if step not in BY_HAND)
STRUCTURES = ["no-limit", "pot-limit", "fixed-limit"]


def start(game, structure, luck, least=1):
    terms = {"small_blind": luck.choice([5, 5, 4]), "big_blind": 10, "commission_bps": 0}
    terms |= {"ante": luck.choice([0, 0, 3]), "big_blind_ante": luck.random() < 0.5}
    count = luck.choice([2, 2, 3, 4, 6, 9])
    sizes = (luck.randint(least, luck.choice([25, 60, 200, 900])) for _ in range(count))
    rules = game.under(terms | {"structure": structure})
    return rules, dict(enumerate(sizes, 1)), luck.sample(PACK, 52), count


def their_state(rules, stacks):
    """A game of PokerKit's, put together from its own parts as it does its named ones."""
    limit = {"no-limit": "No", "pot-limit": "Pot", "fixed-limit": "Fixed"}[rules.structure]
    hand = pokerkit.StandardHighHand if rules.key == "holdem" else pokerkit.OmahaHoldemHand
    parts = (getattr(pokerkit, f"{limit}LimitPokerMixin"), pokerkit.Holdem)
    cards = {"deck": pokerkit.Deck.STANDARD, "hand_types": (hand,)}
    theirs = type("Game", parts, cards | {"hole_dealing_count": rules.hole_cards})
    antes = {1: rules.ante} if rules.big_blind_ante else rules.ante
    blinds, bets = (rules.small_blind, rules.big_blind), (rules.bet_size(0), rules.bet_size(2))
    game = theirs(AUTOMATIC, not rules.big_blind_ante, antes, blinds, *bets, mode=Mode.CASH_GAME)
    return game(list(stacks.values()), len(stacks))


def choose(prompt, luck):
    offers = prompt["offers"]
    offer = luck.choices(offers, [1, 5, 3][: len(offers)])[0]
    move = {"seat": prompt["seat"], "action": offer["action"], "show": luck.random() < 0.2}
    if size := offer.get("amount"):
        move["amount"] = luck.choice([*size.values(), size["min"], luck.randint(*size.values())])
    return offer, move


def catch_up(state, felt):
    """Deal their board, and make the checks that we do not ask of one who has no opponent left."""
    while state.status:
        if state.can_burn_card():
            state.burn_card("??")
        elif state.can_deal_board():
            dealt = len(state.board_cards)
            state.deal_board("".join(felt.board[dealt : max(dealt + 1, 3)]))
        elif (
            sum(map(bool, (s and n for s, n in zip(state.statuses, state.stacks, strict=True))))
            == 1
        ):
            if state.checking_or_calling_amount:
                return
            state.check_or_call()
        else:
            return


def raises_short(rules, felt, move):
    """PokerKit has no half-bet rule, so the two may differ from this move on."""
    return rules.half_bet_rule and move.get("amount", 10**9) < rules.bet_size(len(felt.board) - 2)


def assert_same_but_for_odd_chips(ours, theirs, felt):
    shared = sum(len(part["seats"]) - 1 for part, _ in felt.events if part["kind"] == "win")
    assert sum(ours) == pytest.approx(sum(theirs))
    assert all(abs(one - other) <= shared for one, other in zip(ours, theirs, strict=True))


@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize("game", [Holdem, Omaha])
def test_the_legal_moves_and_the_stacks_are_pokerkits(game, structure):
    met = Counter()
    for seed in range(120 if game is Holdem else 40):
        luck = Random(seed)
        rules, stacks, *deal = start(game, structure, luck)
        rules = as_of(rules, 1 + seed % 2)
        play, state = Play(rules, stacks, *deal), their_state(rules, stacks)
        for seat in stacks:
            state.deal_hole("".join(play.felt.hands[seat]), seat - 1)
        catch_up(state, play.felt)
        while not play.finished:
            (prompt,) = play.felt.prompts.values()
            _, stay, *push = prompt["offers"]
            assert state.actor_index + 1 == prompt["seat"], seed
            assert state.checking_or_calling_amount == stay.get("cost", 0), seed
            theirs = [
                state.min_completion_betting_or_raising_to_amount,
                state.max_completion_betting_or_raising_to_amount,
            ]
            why = prompt["barred"].get("raise", {}).get("code")
            if why == "barred.not_reopened" and theirs[0]:
                assert state.completion_betting_or_raising_amount < rules.bet_size(
                    state.street_index
                )
            elif why == "barred.capped" and theirs[0]:
                assert state.street_index == 0
            else:
                ours = [offer["over"] + end for offer in push for end in offer["amount"].values()]
                assert theirs == (ours or [None, None]), seed
                met[why] += 1
            offer, move = choose(prompt, luck)
            if raises_short(rules, play.felt, move):
                break
            play.move(move)
            if "amount" in move:
                state.complete_bet_or_raise_to(offer["over"] + move["amount"])
            else:
                state.fold() if move["action"] == "fold" else state.check_or_call()
            catch_up(state, play.felt)
        else:
            assert not state.status
            assert_same_but_for_odd_chips(play.felt.stacks.values(), state.stacks, play.felt)
    assert met.keys() >= {None, "barred.no_chips", "barred.no_opponent"}


@pytest.mark.parametrize(
    ("game", "structure"),
    [*((Holdem, name) for name in STRUCTURES), (Omaha, "pot-limit"), (Omaha, "fixed-limit")],
)
def test_pokerkit_and_our_replay_read_our_histories_to_the_same_stacks(game, structure):
    for seed in range(60 if game is Holdem else 25):
        luck = Random(seed)
        rules, stacks, deck, _ = start(game, structure, luck, least=13)
        rules = game.under(
            rules.terms | {"commission_bps": 500, "small_blind": luck.choice([5, 10])}
        )
        rules = as_of(rules, 1 + seed % 2)
        button = luck.choice(list(stacks))
        seats = clockwise(stacks, button)
        entry = luck.choice(["entry_blind", "dead_blind"])
        posts, differs = luck.choice([{}, {seats[0]: "big_blind", seats[-1]: entry}]), False
        play = Play(rules, stacks, deck, button, posts=posts if len(seats) > 2 else {})
        while not play.finished:
            _, move = choose(*play.felt.prompts.values(), luck)
            differs |= raises_short(rules, play.felt, move)
            play.move(move)
        viewers = luck.choice([seats, seats[:1]])
        fields = fields_of(rules, stacks, button, play.felt.events, viewers)
        gross = fields["finishing_stacks"]
        net = [chips - paid for chips, paid in zip(gross, fields["_commission"], strict=True)]
        assert net == [play.felt.stacks[seat] for seat in seats]
        if not differs:
            *_, state = HandHistory.loads(as_text(fields))
            assert not state.status
            assert_same_but_for_odd_chips(gross, state.stacks, play.felt)
        (again,) = replay_all(as_text(fields))
        assert list(again.result.get("stacks", again.result).values()) == gross, seed
