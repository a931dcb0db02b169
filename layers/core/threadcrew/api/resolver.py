"""Makes Powertools' resolver thread-safe. It is written for Lambda, which serves one request at a time."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.event_handler.middlewares import NextMiddleware
from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2


class _ThreadLocal:
    """A descriptor that has a separate value in each thread."""

    def __init__(self) -> None:
        self._local = threading.local()

    def __get__(self, _resolver: object, _kind: object = None) -> Any:
        return self._local.value

    def __set__(self, _resolver: object, value: Any) -> None:
        self._local.value = value


class Resolver(APIGatewayHttpResolver):
    current_event: Any = _ThreadLocal()
    context: Any = _ThreadLocal()
    processed_stack_frames: Any = _ThreadLocal()
    _routing: Any = _ThreadLocal()

    def __init__(self) -> None:
        super().__init__(enable_validation=True)
        self._lock = threading.Lock()
        self.use([self._release_routing_lock])

    def resolve(self, event: Mapping[str, Any], context: Any) -> dict[str, Any]:
        """Routes under a lock, since a route initialises itself at its first request. Handlers run concurrently."""
        self.current_event, self.context, self.processed_stack_frames = APIGatewayProxyEventV2(dict(event)), {}, []
        with ExitStack() as self._routing:
            self._routing.enter_context(self._lock)
            return super().resolve(event, context)

    def _release_routing_lock(self, app: Any, next_middleware: NextMiddleware) -> Response[Any]:
        self._routing.close()
        return next_middleware(app)
