"""Celery's entry points for operators' wallets. Each is harmless when lost, late or doubled."""

from celery import shared_task

from .core import clock
from .core.db.encryption import Keyring
from .operators import delivery


@shared_task(name="wallets.sweep")
def sweep() -> None:
    """Each second. It calls no wallet, and queues nothing in a house that has none to call."""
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
