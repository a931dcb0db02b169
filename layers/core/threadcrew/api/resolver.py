"""Powertools' resolver for requests in several threads. It is written for a Lambda, which serves one at a time."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.event_handler.middlewares import NextMiddleware
from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2


class _OfThisThread:
    """An attribute that has a value of its own in each thread."""

    def __init__(self) -> None:
        self._local = threading.local()

    def __get__(self, _resolver: object, _kind: object = None) -> Any:
        return self._local.value

    def __set__(self, _resolver: object, value: Any) -> None:
        self._local.value = value


class Resolver(APIGatewayHttpResolver):
    current_event: Any = _OfThisThread()
    context: Any = _OfThisThread()
    processed_stack_frames: Any = _OfThisThread()
    _routing: Any = _OfThisThread()

    def __init__(self) -> None:
        super().__init__(enable_validation=True)
        self._lock = threading.Lock()
        self.use([self._let_the_next_in])

    def resolve(self, event: Mapping[str, Any], context: Any) -> dict[str, Any]:
        """A route sets itself up at its first request, so requests are routed one at a time, and then run together."""
        self.current_event, self.context, self.processed_stack_frames = APIGatewayProxyEventV2(dict(event)), {}, []
        with ExitStack() as self._routing:
            self._routing.enter_context(self._lock)
            return super().resolve(event, context)

    def _let_the_next_in(self, app: Any, next_middleware: NextMiddleware) -> Response[Any]:
        self._routing.close()
        return next_middleware(app)
