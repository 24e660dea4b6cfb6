"""Migrates an empty database, makes the run's people, and prints their ids and tokens."""

import json
import os
import secrets

import django
from django.core.management import call_command

PLAYERS = 15


def make_people():
    from ledger.controls import policy
    from ledger.users import sessions, users
    from ledger.users.staff import create_staff

    call_command("migrate", verbosity=0, skip_checks=True)
    policy.change(None, policy.all_off(), "The run's players are programs")
    made = [users.create_player(f"player{n}", None) for n in range(1, PLAYERS + 1)]
    for role in ("dealer", "cashier", "auditor"):
        # The dealer types real cards, which only a supervisor may allow.
        roles = [role, "supervisor"] if role == "dealer" else [role]
        made.append(create_staff(None, role, secrets.token_urlsafe(), roles))
    return {u.username: {"id": u.pk, "token": sessions.issue_token(u, "chaos")[1]} for u in made}


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "casino.settings"
    django.setup()
    print(json.dumps(make_people()))
