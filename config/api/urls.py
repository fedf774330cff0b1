"""Version 1 of the API. Even a wrong path or method is answered in the one error shape."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import URLPattern, re_path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI, Swagger
from ninja import errors as ninja_errors

from config.api import errors
from config.api.access import JsonObject, Key
from config.api.models import KeyScope
from config.api.routes import campaigns, consent, contacts, conversions, events, reports

DESCRIPTION = """
Send a key as `Authorization: Bearer KEY`. An admin makes one under **API keys**, and chooses its
scopes and its requests a minute (600 by default). A request holds up to 2 MB and 1,000 people.
To page through a list, pass each `next_cursor` back as `cursor` until it is `null`.
"""

any_key = Key(*KeyScope)
api = NinjaAPI(
    title="Reprise API",
    version="1",
    description=DESCRIPTION,
    urls_namespace="api",
    auth=any_key,
    parser=JsonObject(),
    # Swagger UI would otherwise send the schema's address to an online validator.
    docs=Swagger(settings={"validatorUrl": None, "defaultModelsExpandDepth": 0}),
)
for routes in (contacts, consent, campaigns, reports, conversions, events):
    api.add_router("", routes.router)
for kind in (Exception, ninja_errors.HttpError, ninja_errors.ValidationError):
    api.add_exception_handler(kind, errors.answer)


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    try:
        any_key(request)
    except errors.ApiError as error:
        return errors.answer(request, error)
    return errors.respond(404, "There is no such route. They are listed at /api/v1/docs.")


def _in_shape(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    @never_cache
    @wraps(view)
    def shaped(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        response = view(request, **arguments)
        if response.status_code != 405:
            return response
        allowed = response["Allow"]
        return errors.respond(405, f"This route takes {allowed}.", headers={"Allow": allowed})

    return shaped


_patterns, _, app_name = api.urls
urlpatterns = [
    *(
        URLPattern(route.pattern, _in_shape(route.callback), name=route.name)
        for route in cast(list[URLPattern], _patterns)
        if route.name != "api-root"
    ),
    # Ninja finds the API's own address by this name.
    re_path("", no_such_route, name="api-root"),
]
