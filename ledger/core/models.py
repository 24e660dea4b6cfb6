from typing import ClassVar

from django.db import models


class AppendOnly(models.Model):
    """The database refuses to remove these rows, or to change them (see `db.guards`)."""

    # For a row that is worked on before it becomes history: the SQL test for "no more changes".
    frozen_when: ClassVar[str] = "1 = 1"

    class Meta:
        abstract = True
