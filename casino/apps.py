from django.apps import AppConfig


class CasinoConfig(AppConfig):
    name = "casino"

    def ready(self) -> None:
        # Importing these registers the system checks, and makes ours the current Celery app.
        from . import celery, checks  # noqa: F401
