"""Celery's entry points for backups. Each is harmless when it is lost, late or doubled."""

from celery import shared_task

from .backups import schedule


@shared_task(name="audit.back_up")
def back_up() -> None:
    schedule.take_if_due()


@shared_task(name="backups.patrol")
def patrol() -> None:
    """It runs on the clocks' queue, so that it also reports an export worker that is down."""
    schedule.alert_if_old()
