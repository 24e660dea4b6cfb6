"""Strict fields and common shapes. A body's types are taken as sent, never guessed."""

from typing import Any, cast

from drf_spectacular.utils import extend_schema_field, inline_serializer
from rest_framework import serializers

from ..core.days import FIRST_DAY, LAST_DAY, Period
from ..core.languages import say
from ..core.money import MAX_AMOUNT

MAX_ID = 10**15 - 1


class Whole(serializers.IntegerField):
    def __init__(self, least: int = 1, most: int = MAX_AMOUNT, **options: Any) -> None:
        super().__init__(min_value=least, max_value=most, **options)

    def to_internal_value(self, data: Any) -> int:
        if type(data) is not int:
            raise serializers.ValidationError(
                say("Must be a whole number; money is in minor units.")
            )
        return data


class Text(serializers.CharField):
    def __init__(self, most: int, **options: Any) -> None:
        super().__init__(max_length=most, **options)

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise serializers.ValidationError(say("Must be text."))
        return super().to_internal_value(data)


class Flag(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            raise serializers.ValidationError(say("Must be true or false."))
        return data


def optional_text(most: int = 500) -> Text:
    return Text(most, default="", allow_blank=True)


def grown_choice(values: list[str], enum_id: str, **options: Any) -> serializers.ChoiceField:
    """One that has gained values since a release. The schema would give it a new id, made from
    them, and a generated client would take it for another type."""
    schema = {"enum": values, "type": "string", "x-spec-enum-id": enum_id}
    # On a class of its own, since a serializer makes its fields afresh from their classes.
    described = extend_schema_field(schema)(type("GrownChoice", (serializers.ChoiceField,), {}))
    return cast(serializers.ChoiceField, described(values, **options))


def query_id(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=MAX_ID, required=False, **options)


class Body(serializers.Serializer):
    """Refuses unknown fields: a misspelt `bonus` should not pass as no bet."""

    def to_internal_value(self, data: Any) -> Any:
        if unknown := sorted(data.keys() - self.fields.keys()):
            raise serializers.ValidationError({unknown[0][:40]: [say("There is no such field.")]})
        return super().to_internal_value(data)


class Reason(Body):
    reason = Text(500)


class Decision(Body):
    approve = Flag()
    reason = optional_text()


class Paging(serializers.Serializer):
    before = query_id(help_text="The `next` of the page before.")


class Days(serializers.Serializer):
    def get_fields(self) -> dict[str, Any]:
        span = f"A gaming day from {FIRST_DAY} to {LAST_DAY}. Both ends are included."
        days = {
            end: serializers.DateField(required=False, help_text=span) for end in ("from", "to")
        }
        return days | super().get_fields()


def period_of(data: dict[str, Any]) -> Period:
    return Period(data.get("from"), data.get("to"))


def shape(name: str, /, **fields: Any) -> Any:
    """A response, for the schema."""
    return inline_serializer(name, fields)


def page_of(row: type[serializers.Serializer], **more: Any) -> Any:
    following = serializers.IntegerField(allow_null=True)
    return shape(f"{row.__name__}Page", results=row(many=True), next=following, **more)


class ErrorBody(serializers.Serializer):
    error = shape(
        "Error",
        code=serializers.CharField(help_text="Stable: programs may depend on it."),
        message=serializers.CharField(),
        fields=serializers.DictField(child=serializers.CharField(), required=False),
    )
