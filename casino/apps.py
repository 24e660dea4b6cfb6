import logging

from django.apps import AppConfig

from . import catalogues


class CasinoConfig(AppConfig):
    name = "casino"

    def ready(self) -> None:
        # Importing these registers the system checks, and makes ours the current Celery app.
        from . import celery, checks  # noqa: F401

        try:
            catalogues.compile_changed()
        except OSError as error:
            logging.getLogger(__name__).warning("the translations were not compiled: %s", error)
