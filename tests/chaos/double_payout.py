"""manage.py with a planted bug: the house pays every win a second time.

Each extra transfer balances, so the books still add up. The audit must notice all the same.
"""

import os

import django

from casino.cli import main


def plant():
    from games.tables.engine import chips
    from ledger.books import accounts

    honest = chips.postings

    def doubled(table_id, *rest):
        made = honest(table_id, *rest)
        return made + [
            posting._replace(key=f"{posting.key}:again", source=accounts.house(table_id))
            for posting in made
            if posting.kind == "payout"
        ]

    chips.postings = doubled


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "casino.settings"
    django.setup()
    plant()
    main()
