"""Random tables and random legal play, for any registered game."""

from games.rules.engine.errors import RuleError
from games.rules.engine.play import Play


def _vary(term, luck):
    if term.null and luck.random() < 0.3:
        return None
    match term.kind:
        case "flag":
            return luck.random() < 0.5
        case "choice":
            return luck.choice(term.options)
        case "odds":
            return [luck.randint(1, 9) for _ in term.default]
        case "pays":
            return {hand: luck.randint(1, 50) for hand in term.options if luck.random() < 0.7}
        case "rate":
            return luck.choice([0, 1, 333, 500, 1000])
    return max(term.least, luck.choice([0, 1, 2, 3, 7, 20, 150]))


def random_rules(game, luck):
    while True:
        try:
            return game.under({name: _vary(t, luck) for name, t in game.described_terms().items()})
        except RuleError:  # A least above its greatest.
            continue


def random_start(game, luck):
    """Rules, stacks (many of them short), a deck and a button."""
    rules = random_rules(game, luck)
    count = luck.randint(rules.min_players, rules.max_players)
    floor = max(rules.ante, 1) if rules.is_poker else 0
    seats = sorted(luck.sample(range(1, 10), count))
    stacks = {seat: floor + luck.choice([0, 1, 2, 5, 11, 40, 400, 5000]) for seat in seats}
    deck = rules.deck(count)
    luck.shuffle(deck)
    return rules, stacks, deck, luck.choice(seats) if rules.is_poker else None


def moves_on_offer(prompt):
    """Each offer, at both ends of its ranges."""
    for offer in prompt["offers"]:
        move = {"seat": prompt["seat"], "action": offer["action"]}
        if "threes" in offer:
            yield from (move | {"three": " ".join(three)} for three in offer["threes"][:3])
        elif "amount" in offer:
            yield from (move | {"amount": amount} for amount in offer["amount"].values())
            for bonus in offer.get("bonus", {}).values():
                yield move | {"amount": offer["amount"]["min"], "bonus": bonus}
        else:
            yield move


def play_out(start, luck):
    """The finished play, and the moves that were made."""
    play, made = Play(*start), []
    while not play.finished:
        assert len(made) < 5000, "the round does not end"
        prompt = play.felt.prompts[luck.choice(play.waiting)]
        choices = list(moves_on_offer(prompt))
        timeout = {"seat": prompt["seat"], "action": "timeout"}
        move = luck.choice([timeout, choices[0]] if luck.random() < 0.12 else choices[1:])
        made.append(play.move(move).for_record())
    return play, made


def replayed(start, moves):
    play = Play(*start)
    for move in moves:
        play.move(move)
    return play
