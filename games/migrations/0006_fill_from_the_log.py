"""Fills the new tables and columns, mostly from the staff log."""

from datetime import datetime
from typing import Any

from django.db import migrations

ACTIONS = "card_conflict", "card_not_in_deck", "needs_void", "ask_replacement", "typed_burn"


def copy_guesses(apps: Any, _: Any) -> None:
    """Copies each round's guesses at real cards out of the staff log."""
    lines = apps.get_model("ledger", "LogLine").objects.filter(action__in=ACTIONS)
    guess = apps.get_model("games", "Guess")
    guess.objects.bulk_create(
        guess(round_id=int(subject.removeprefix("round:")), action=action)
        for subject, action in lines.order_by("pk").values_list("subject", "action")
    )


def record_causes(apps: Any, _: Any) -> None:
    """Gives each hold and suspension its causes, from the cases and the staff log."""
    log = apps.get_model("ledger", "LogLine").objects.order_by("pk")
    suspects = apps.get_model("games", "Suspect").objects
    for hold in apps.get_model("ledger", "Hold").objects.all():
        flags = log.filter(subject=f"user:{hold.player_id}", action="flag_deposits")
        flags = flags.filter(at__gte=hold.placed_at)
        flags = list(flags.filter(at__lte=hold.lifted_at) if hold.lifted_at else flags)
        for cashier in {flag.actor_id for flag in flags}:
            since = datetime.fromisoformat(flags[0].after["since"])
            hold.deposit_flags.create(cashier_id=cashier, since=since)
        if hold.lifted_at:
            continue
        for_deposits = "Large deposits by card or bank"
        if flags:
            placed = {"placed_by_id": flags[0].actor_id, "placed_at": flags[0].at}
            hold.player.causes.create(
                restriction="hold", source="unchecked_deposits", reason=for_deposits, **placed
            )
        if not flags or hold.reason != for_deposits:
            placed = {"placed_by_id": hold.placed_by_id, "placed_at": hold.placed_at}
            _add(apps, hold.player, "hold", suspects.filter(hold=hold), hold.reason, placed)
    for player in apps.get_model("ledger", "User").objects.filter(suspended=True):
        if line := log.filter(subject=f"user:{player.pk}", action="suspend").last():
            placed = {"placed_by_id": line.actor_id, "placed_at": line.at}
            _add(apps, player, "suspension", suspects.filter(suspension=line), line.reason, placed)
        else:
            _add(apps, player, "suspension", (), "Not recorded", {"placed_at": player.date_joined})


def _add(apps: Any, player: Any, restriction: str, suspects: Any, reason: str, placed: Any) -> None:
    """What a cleared case left behind passes to the player's open cases, or raises an alert."""
    cases = [suspect.case for suspect in suspects]
    if cases and cases[0].status == "cleared":
        named = apps.get_model("games", "Case").objects.filter(suspects__player=player)
        if still_open := list(named.filter(status="open")):
            cases = still_open
        else:
            message = (
                f"{player.username} is still restricted, although case {cases[0].pk} was cleared."
            )
            apps.get_model("ledger", "Alert").objects.get_or_create(
                {"message": message, "raised_at": cases[0].closed_at},
                kind="restriction",
                subject=f"user:{player.pk}",
            )
    for source in [f"case:{case.pk}" for case in cases] or ["by_hand"]:
        player.causes.create(restriction=restriction, source=source, reason=reason, **placed)


def mark_waiting_voids(apps: Any, _: Any) -> None:
    in_play = apps.get_model("games", "Round").objects.filter(ended_at=None)
    in_play.filter(void_requests__status="pending").update(void_asked=True)


class Migration(migrations.Migration):
    dependencies = [("games", "0005_requests_and_guesses"), ("ledger", "0012_fill_new_columns")]

    operations = [
        migrations.RunPython(mark_waiting_voids, migrations.RunPython.noop),
        migrations.RunPython(copy_guesses, migrations.RunPython.noop),
        migrations.RunPython(record_causes, migrations.RunPython.noop),
    ]
