"""How the benchmarks' players choose among the offers of a prompt."""

# The tables of a mixed floor, in turn.
FLOOR = (
    ("asian-stud", {}),
    ("as-nas", {}),
    ("baseball", {"match_cap": 1000}),
    ("asian-stud", {}),
    ("as-nas", {}),
    ("baseball", {"cards": 7, "match_cap": 1000}),
)


def ordinary_move(prompt, luck):
    """Mostly stay in for the least; sometimes bet or raise; now and then fold."""
    give_up, stay, *push = prompt["offers"]
    chance = luck.random()
    if chance < 0.1 and stay["action"] not in ("check", "ante"):
        offer = give_up
    else:
        offer = push[0] if push and chance > 0.75 else stay
    move = {"action": offer["action"]}
    if "amount" in offer:
        move["amount"] = offer["amount"]["min"]
    if "bonus" in offer and chance > 0.5:
        move["bonus"] = offer["bonus"]["min"]
    return move
