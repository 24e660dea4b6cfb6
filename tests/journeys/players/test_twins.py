"""The browser's own readers of amounts and proofs give the answers that Python's give."""

from games.rules.registry import GAMES
from ledger.core.money import notation, show_money
from tests.games.tables.test_proofs import cut_and_play, forgeries
from tests.ledger.core.test_money import AMOUNTS, reading


def call(page, module, function, calls):
    """What the function returns for each list of arguments, or the message that it throws."""
    script = """async ([module, name, calls]) => {
        const call = (await import(`/static/games/js/${module}.js`))[name];
        return Promise.all(calls.map(async (given) => {
            try { return await call(...given); } catch (error) { return error.message; }
        }));
    }"""
    return page.evaluate(script, [module, function, calls])


def test_the_browser_reads_amounts_and_checks_proofs_as_python_does(visit, settings):
    page = visit(None)
    for game in GAMES:
        proof = cut_and_play(game)
        sound, *forged = call(
            page, "table/proof", "checkProof", [[p] for p in (proof, *forgeries(proof))]
        )
        assert sound == [step["seat"] for step in proof["dealing"]]
        assert all(isinstance(outcome, str) for outcome in forged)

    for name, cases in AMOUNTS.items():
        amounts = [0, -5, 999, 123456789]
        with reading(settings, name):
            house, shown = notation()._asdict(), [show_money(amount) for amount in amounts]
        read, refused = (
            call(page, "common/money", "parseMoney", [[typed, 1, house] for typed in cases[kind]])
            for kind in ("read", "refused")
        )
        assert read == list(cases["read"].values())
        assert all(
            cause in said for cause, said in zip(cases["refused"].values(), refused, strict=True)
        )
        written = call(page, "common/money", "money", [[amount, house] for amount in amounts])
        assert written == shown
