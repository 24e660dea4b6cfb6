"""A read-only list in the console. It declares its columns and what each holds, and gets the
one search, the filters, sorting, paging and downloads. The Django admin does the plumbing."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from datetime import datetime
from itertools import islice
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Model, Q, QuerySet, Sum
from django.http import HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.functional import cached_property

from ..controls import oversight
from ..core.days import Period
from ..core.refusals import Invalid
from ..core.roles import STAFF, Role
from ..core.tables import tables
from ..models import User
from . import downloads, searching
from .access import SignedIn, allow
from .forms import DaysForm
from .searching import Term

# A download is built while its reader waits. Exports has a worker, and no limit.
MOST_DOWNLOADED = 50_000
# With no days chosen, a list counts this far past its page, unless it is asked to count all.
MOST_COUNTED = 1_000


def to(route: str, attribute: str = "pk") -> Callable[[Any], str]:
    """A column's `link`."""
    return lambda row: reverse(route, args=[getattr(row, attribute)])


def one_of(name: str, options: dict[str, str], **tests: Q) -> type[admin.SimpleListFilter]:
    """A row of chips. An option is a value of the column `name`, unless it has a test."""

    class Filter(admin.SimpleListFilter):
        title = parameter_name = name

        def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
            return list(options.items())

        def queryset(self, request: Any, queryset: QuerySet[Any]) -> QuerySet[Any]:
            chosen = self.value()
            return queryset.filter(tests.get(chosen, Q(**{name: chosen}))) if chosen else queryset

    return Filter


def only(name: str, column: str) -> type[admin.SimpleListFilter]:
    """One table, shift or person by id, for links. Its chip shows only while it is on."""

    class Filter(admin.SimpleListFilter):
        title = parameter_name = name

        def chosen(self) -> int:
            given = self.value() or ""
            return int(given) if given.isdecimal() and len(given) < 16 else 0

        def lookups(self, request: Any, model_admin: Any) -> list[tuple[Any, str]]:
            if not self.value():
                return []
            ids = [self.chosen()]
            people = User.objects.filter(pk__in=ids).values_list("pk", "username")
            names = tables().names(ids) if name == "table" else dict(people)
            names = {ids[0]: str(ids[0])} if name == "shift" else names
            return [(self.value(), f"{name.capitalize()}: {names.get(ids[0], 'unknown')}")]

        def queryset(self, request: Any, queryset: QuerySet[Any]) -> QuerySet[Any]:
            return queryset.filter(**{column: self.chosen()}) if self.value() else queryset

    return Filter


def name_tables(rows: Iterable[Any]) -> None:
    """Give each row a `table_name` for its `table_id`."""
    names = tables().names({row.table_id for row in rows})
    for row in rows:
        row.table_name = names.get(row.table_id)


class Pages(Paginator):
    """Counting a year's rows would cost far more than showing fifty of them."""

    most: int | None = None

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        if self.most is None:
            return int(rows.count())
        return int(rows.values("pk")[: self.most + 1].count())

    @property
    def has_more(self) -> bool:
        return self.most is not None and self.count > self.most


class Rows(ChangeList):
    def get_filters_params(self, params: Any = None) -> Any:
        """These stay in every link, but are no fields for the admin to look up."""
        given = super().get_filters_params(params)
        return {
            name: given[name] for name in given.keys() - {*DaysForm.base_fields, "format", "count"}
        }

    def get_results(self, request: Any) -> None:
        super().get_results(request)
        self.model_admin.prepare(self.result_list)  # type: ignore[attr-defined]


class Listing(admin.ModelAdmin):
    slug: str
    heading: str
    roles: Set[Role]
    # The column that days and times apply to, if the list has one.
    dated_by = ""
    # The columns that a search looks in, by what they hold. The first three hold ids.
    people: Sequence[str] = ()
    staff: Sequence[str] = ()
    tables: Sequence[str] = ()
    numbers: Sequence[str] = ()
    amounts: Sequence[str] = ()
    texts: Sequence[str] = ()
    # Amounts to add up over all that was found, by their labels.
    totals: ClassVar[dict[str, Any]] = {}

    change_list_template = "console/list.html"
    actions = None
    list_display: Any
    list_display_links = None
    list_per_page = 50
    list_max_show_all = 0
    ordering: ClassVar[tuple[str, ...]] = ("-pk",)
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

    def rows(self, reader: User) -> QuerySet[Any]:
        rows: QuerySet[Any] = self.model._default_manager.all()
        return rows

    def prepare(self, rows: Iterable[Any]) -> None:
        """Look up, for many rows at once, whatever their columns need."""

    def between(self, start: datetime, end: datetime) -> Q:
        return Q(**{f"{self.dated_by}__gte": start, f"{self.dated_by}__lt": end})

    def matches(self, term: Term) -> Iterator[Q]:
        """Each way in which a row may match. Ways that cannot are left out, to spare a scan."""
        if term.span and self.dated_by:
            yield self.between(*term.span)
            return
        for column in self.people:
            yield Q(**{f"{column}__in": term.people})
        for column in self.staff:
            yield Q(**{f"{column}__in": term.staff})
        for column in self.tables:
            yield Q(**{f"{column}__in": term.tables})
        if term.number is not None:
            yield from (Q(**{column: term.number}) for column in self.numbers)
            return
        for column in self.amounts if term.amount else ():
            yield Q(**{f"{column}__in": [term.amount, -(term.amount or 0)]})
        yield from (Q(**{f"{column}__icontains": term.text}) for column in self.texts)

    def get_search_results(self, request: Any, queryset: Any, search_term: str) -> Any:
        for term in searching.terms(search_term):
            queryset = queryset.filter(Q(Q(pk__in=[]), *self.matches(term), _connector=Q.OR))
            if term.too_common:
                advice = "so it was not looked for in them. Type more of the name."
                messages.error(request, f"“{term.text}” is part of too many names, {advice}")
        return queryset, False

    def get_queryset(self, request: Any) -> QuerySet[Any]:
        rows, period = self.rows(request.user), DaysForm(request.GET).period()
        if self.dated_by and period != Period():
            return rows.filter(self.between(period.start, period.end))
        return rows

    def get_paginator(
        self, request: Any, queryset: Any, per_page: int, *_: Any, **__: Any
    ) -> Pages:
        pages, page = Pages(queryset, per_page), request.GET.get("p", "")
        if request.resolver_match.url_name != self.slug:
            pages.most = MOST_DOWNLOADED
        elif self.dated_by and "count" not in request.GET and not any(DaysForm(request.GET).ends()):
            before = int(page) - 1 if page.isdecimal() and len(page) < 10 else 0
            pages.most = MOST_COUNTED + max(before, 0) * per_page
        return pages

    def get_changelist(self, request: Any, **kwargs: Any) -> type[ChangeList]:
        return Rows

    def changelist_view(self, request: Any, extra_context: Any = None) -> Any:
        if request.method != "GET":
            raise PermissionDenied
        page: Any = super().changelist_view(request, {"listing": self})
        if context := getattr(page, "context_data", None):
            sums = {f"sum{n}": Sum(of, default=0) for n, of in enumerate(self.totals.values())}
            if sums and not context["cl"].paginator.has_more:
                found = context["cl"].queryset.aggregate(**sums).values()
                context["totals"] = dict(zip(self.totals, map(int, found), strict=True))
            context["days"] = DaysForm(request.GET)
            context["download"] = reverse(f"admin:{self.slug}-download")
        return page

    def download(self, request: SignedIn) -> HttpResponseBase:
        """Every page of what the list shows for the same address, in its columns and order."""
        if request.method != "GET":
            raise PermissionDenied
        asked = request.GET.copy()
        form = "xlsx" if asked.pop("format", None) == ["xlsx"] else "csv"
        back = redirect(f"{reverse(f'admin:{self.slug}')}?{asked.urlencode()}")
        try:
            listed = self.get_changelist_instance(request)
        except (Invalid, IncorrectLookupParameters):
            return back  # Which says what is wrong.
        if listed.result_count > MOST_DOWNLOADED:
            advice = "Narrow the list, or use Exports."
            messages.error(request, f"A download holds up to {MOST_DOWNLOADED:,} rows. {advice}")
            return back
        name = f"{self.slug}-{DaysForm(asked).period()}" if self.dated_by else self.slug
        filters = ", ".join(f"{key}={value}" for key, value in asked.items() if value)
        after = {"file": f"{name}.{form}", "rows": listed.result_count, "filters": filters[:500]}
        oversight.log(request.user, "download", f"list:{self.slug}", after=after)
        head = [heading for column in self.list_display for heading in column.headings()]
        return downloads.sheet_response(name, form, head, self._cells(listed.queryset))

    def _cells(self, found: QuerySet[Any]) -> Iterator[list[Any]]:
        remaining = found.iterator(500)
        while batch := list(islice(remaining, 500)):
            self.prepare(batch)
            for row in batch:
                yield [cell for column in self.list_display for cell in column.cells(row)]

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
    routes = []
    for model, listing in lists:
        made, slug, guard = listing(model, Console()), listing.slug, allow(listing.roles)
        routes.append(path(f"{slug}/", guard(made.changelist_view), name=slug))
        routes.append(path(f"{slug}/download/", guard(made.download), name=f"{slug}-download"))
    return routes
