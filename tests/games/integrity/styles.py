"""The honest styles against which the search for collusion is tuned."""

from games.demo.styles import Moody, Style, by_cards_on_show, by_class


def _at_random(scene, known, luck):
    """Any legal move, even a fold when a check is free."""
    offer = luck.choice(scene.prompt["offers"])
    if "amount" not in offer:
        return {"action": offer["action"]}
    amount = luck.randint(offer["amount"]["min"], offer["amount"]["max"])
    return {"action": offer["action"], "amount": amount}


_SOLID = Style(0.62, 0.72, 0.9, by_cards_on_show)
_MANIAC = Style(0.15, 0.3, 0.5, bluffs=0.6, traps=0, sizes=(0.8, 2), thrift=0.1)
TUNING = {
    "solid": _SOLID,
    "loose": Style(0.4, 0.6, 0.82, bluffs=0.12),
    "crude": Style(0.45, 0.6, 0.78, by_class, traps=0, sizes=(0, 1), thrift=0, caution=0, blur=0),
    "nagger": Style(0.35, 0.5, 0.6, by_class, bluffs=0.2, sizes=(0, 0), thrift=0),
    "reader": Style(0.58, 0.68, 0.88, by_cards_on_show, thrift=0.8, reads=0.6),
    "folder": Style(0.5, 0.65, 0.85, lapses=0.3),
    "rock": Style(0.8, 0.86, 0.96, bluffs=0, thrift=0.2, blur=0.01),
    "station": Style(0.08, 0.92, 0.99, bluffs=0.01, thrift=0.1),
    "maniac": _MANIAC,
    "random": _at_random,
    "tilter": Moody(_SOLID, _MANIAC, 300),
}
