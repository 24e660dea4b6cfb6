"""Celery tasks for operators' wallets. Each is safe to lose, delay or repeat."""

from celery import shared_task

from .core import clock
from .core.db.encryption import Keyring
from .operators import delivery


@shared_task(name="wallets.sweep")
def sweep() -> None:
    """Each second, queue a task for every operator that has a wallet call due."""
    for operator_id in delivery.operators_due(clock.now()):
        send.apply_async((operator_id,), expires=3)


@shared_task(name="wallets.send")
def send(operator_id: int) -> None:
    delivery.start_sending(operator_id)


@shared_task(name="wallets.run_checks")
def run_checks() -> None:
    """Runs on both the wallets and the clocks queue, so that either worker alone is enough."""
    delivery.raise_alerts(clock.now())
    Keyring().rewrap()
