"""The house's policy."""

from typing import Any

from django.utils.functional import lazy
from rest_framework import serializers

from ..core.roles import READERS, SUPERVISORS
from ..users import staff
from ..web.fields import Amount, Flag, Reason, Text, Whole, shape
from ..web.operations import Call, operation
from . import policy


def _advice(name: str) -> str:
    control = policy.CONTROLS[name]
    return f"{control.meaning} Recommended: {control.show(policy.recommended()[name])}."


def _field(name: str, **options: Any) -> serializers.Field:
    control = policy.CONTROLS[name]
    options.update(label=control.label, hint=lazy(_advice, str)(name))
    if control.kind == policy.SWITCH:
        return Flag(help_text=f"{control.label}. {control.meaning}", **options)
    options.update(allow_null=True, help_text=f"{control.meaning} Null is off.")
    number = Amount if control.kind == policy.MONEY else Whole
    return number(control.least, control.most, **options)


def _fields(**options: Any) -> dict[str, Any]:
    return {name: _field(name, **options) for name in policy.CONTROLS}


class Controls(serializers.Serializer):
    def get_fields(self) -> dict[str, Any]:
        return _fields()


class HousePolicyChange(Reason):
    reason = Text(500, label="Reason, for the log")

    def get_fields(self) -> dict[str, Any]:
        return _fields(required=False) | super().get_fields()


HousePolicy = shape("HousePolicy", **_fields(), recommended=Controls())


def _in_force() -> dict[str, Any]:
    return policy.values() | {"recommended": policy.recommended()}


@operation(READERS, gives=HousePolicy)
def get_house_policy(call: Call) -> Any:
    """The house's policy, and the recommended values"""
    return _in_force()


@operation(SUPERVISORS, HousePolicyChange, HousePolicy, approves=True)
def change_house_policy(call: Call) -> Any:
    """Change the controls that are given. For a manager only"""
    controls = dict(call.data)  # A self-approval runs this twice.
    reason = controls.pop("reason")
    staff.change_policy(call.user, controls, reason)
    return _in_force()


@operation(SUPERVISORS, Reason, HousePolicy)
def take_recommended_policy(call: Call) -> Any:
    """Set every control as recommended. For a manager only"""
    policy.change(call.user, policy.recommended(), call.data["reason"])
    return _in_force()
