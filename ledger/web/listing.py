"""A read-only list in the console: searched, filtered and paged by the Django admin."""

from collections.abc import Iterable, Set
from typing import Any, ClassVar

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Model, Q, QuerySet
from django.urls import URLPattern, path, reverse
from django.utils import timezone
from django.utils.html import format_html

from ..roles import STAFF, Role
from . import converters  # noqa: F401
from .access import allow
from .forms import DaysForm


def column(heading: str, value: Any, order: str | None = None) -> Any:
    def show(row: Any) -> Any:
        return value(row)

    # The admin names a column's CSS class after its function.
    show.__name__ = "number" if heading.startswith("#") else "text"
    return admin.display(show, description=heading.lstrip("#"), ordering=order)


def link(route: str, key: int | None, text: object = None) -> Any:
    return key and format_html('<a href="{}">{}</a>', reverse(route, args=[key]), text or key)


def time_of(field: str, heading: str = "Time") -> Any:
    return column(
        heading, lambda row: f"{timezone.localtime(getattr(row, field)):%Y-%m-%d %H:%M:%S}"
    )


def one_of(field: str, options: dict[str, str]) -> type[admin.SimpleListFilter]:
    class Filter(admin.SimpleListFilter):
        title = parameter_name = field

        def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
            return list(options.items())

        def queryset(self, request: Any, queryset: QuerySet[Any]) -> QuerySet[Any]:
            return queryset.filter(**{field: self.value()}) if self.value() else queryset

    return Filter


class Listing(admin.ModelAdmin):
    slug: str
    heading: str
    roles: Set[Role]
    # The column that the From and To days apply to, if the list has them.
    dated_by = ""

    change_list_template = "console/list.html"
    actions = None
    list_display_links = None
    list_per_page = 50
    list_max_show_all = 0
    ordering: ClassVar[tuple[str, ...]] = ("-pk",)
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    # Only so that the search box is shown: `search` does the work.
    search_fields = ("pk",)

    def search(self, typed: str, number: int | None) -> Q:
        raise NotImplementedError

    def get_search_results(self, request: Any, queryset: Any, search_term: str) -> Any:
        typed = search_term.strip()
        number = int(typed) if typed.isdecimal() and len(typed) < 16 else None
        return queryset.filter(self.search(typed, number)) if typed else queryset, False

    def changelist_view(self, request: Any, extra_context: Any = None) -> Any:
        if request.method != "GET":
            raise PermissionDenied
        # The admin would take the two days for fields to look up, so they are kept from it.
        request.days, asked = DaysForm(request.GET), request.GET
        request.GET = asked.copy()
        for name in request.days.fields:
            request.GET.pop(name, None)
        response = super().changelist_view(request, {"listing": self, "days": request.days})
        request.GET = asked
        return response

    def get_queryset(self, request: Any) -> QuerySet[Any]:
        return self.rows().filter(
            **request.days.period().on(self.dated_by) if self.dated_by else {}
        )

    def rows(self) -> QuerySet[Any]:
        rows: QuerySet[Any] = self.model._default_manager.all()
        return rows

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        """By default any field can be probed through the address, a password's hash included."""
        offered = (getattr(each, "parameter_name", f"{each}__exact") for each in self.list_filter)
        return lookup in offered

    def has_view_permission(self, request: Any, obj: Any = None) -> bool:
        return bool(request.user.roles & self.roles)

    def has_add_permission(self, request: Any, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission


class Console(admin.AdminSite):
    """Lends the lists their context. It has no routes, so nothing can edit a row through it."""

    site_header = site_title = "Feltbook console"

    def has_permission(self, request: Any) -> bool:
        return bool(request.user.is_authenticated and request.user.roles & STAFF)

    def each_context(self, request: Any) -> dict[str, Any]:
        return {}


def listing_routes(lists: Iterable[tuple[type[Model], type[Listing]]]) -> list[URLPattern]:
    made = [listing(model, Console()) for model, listing in lists]
    return [
        path(f"{each.slug}/", allow(each.roles)(each.changelist_view), name=each.slug)
        for each in made
    ]
