"""The routes, put together."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from fastapi import FastAPI

from tradewind.api import auth, document, errors, execution, own, probes, sso, v1, v2
from tradewind.api.routing import Mounted, Open, Routes
from tradewind.api.site import Site
from tradewind.operations import callers


def application(site: Site, pages: Sequence[Routes] = ()) -> FastAPI:
    # A redirect to the path without its last slash would trust the Host header.
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.site = site
    errors.handle_in(app)
    callers.route_warnings()
    about = Routes("", "About")

    @about.get("/openapi.json", Open.TO_ALL)
    def get_openapi() -> dict[str, Any]:
        """This document."""
        return described()

    groups = *v2.ROUTES, *own.ROUTES, *v1.ROUTES, auth.routes, sso.routes, probes.routes, about
    routes = [Mounted(route) for group in groups for route in group.declared]
    described = cache(lambda: document.describe(routes))
    undescribed = execution.routes, probes.for_scrapers, *pages
    app.routes.extend(routes)
    for group in undescribed:
        app.routes.extend(Mounted(route, is_described=False) for route in group.declared)
    return app
