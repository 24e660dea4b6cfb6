from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from games.access import public
from games.console.site import console

from . import health, metrics

handler400 = "casino.errors.bad_request"
handler403 = "casino.errors.forbidden"
handler404 = "casino.errors.not_found"
handler500 = "casino.errors.server_error"

_docs = SpectacularSwaggerSplitView.as_view(url_name="schema", template_name="api_docs.html")

urlpatterns = [
    path("api/v1/", include("games.api.urls")),
    path("api/v1/schema/", public(SpectacularAPIView.as_view()), name="schema"),
    path("api/v1/docs/", public(_docs), name="api-docs"),
    path("", include("casino.signin.urls")),
    path("", include("games.lobby.urls")),
    path("admin/", console.urls),
    path("healthz", health.healthz),
    path("metrics", metrics.metrics),
]
