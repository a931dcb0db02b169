"""The command line's client of the API, on a simulation."""

import httpx2

from tests.simulation import URL
from threadcrew_infra.api import Api


def api_of(crew, name, *, owner=False):
    def serve(request):
        response = crew.call_api(
            request.method, request.url.raw_path.decode(), dict(request.headers), request.content or None
        )
        return httpx2.Response(response["statusCode"], headers=response["headers"], text=response["body"])

    return Api(URL, crew.sign_up(name, owner=owner), httpx2.MockTransport(serve))


def status(api, method, path, **request):
    return api.http.request(method, path, **request).status_code


def refusal(api, method, path, **request):
    return api.http.request(method, path, **request).json()["error"]["code"]


def tasks(api, **filters):
    return [task["id"] for task in api.pages("/tasks", "tasks", **filters)]
