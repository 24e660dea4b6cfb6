"""Lets one table's pages load its video."""

from django.http import HttpResponse

from .models import Table
from .models.streams import origin_of


def with_stream(page: HttpResponse, table: Table) -> HttpResponse:
    if table.stream_url:
        origin = origin_of(table.stream_url)
        # A player of HLS hands the video element what it has fetched as a blob.
        vars(page)["also_allows"] = {"connect-src": origin, "media-src": f"{origin} blob:"}
    return page
