"""The sockets of hosts and browsers, which API Gateway holds. The template gives botocore their endpoint."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from threadcrew.engines.aws.clients import Clients, ignoring


class GatewaySockets:
    def __init__(self, clients: Clients) -> None:
        self._client = clients["apigatewaymanagementapi"]

    @ignoring("GoneException")
    def send(self, connection: str, frame: bytes) -> None:
        self._client.post_to_connection(ConnectionId=connection, Data=frame)

    def send_to_all(self, connections: Iterable[str], frame: bytes) -> None:
        with ThreadPoolExecutor(max_workers=10) as threads:  # the size of botocore's connection pool
            list(threads.map(lambda connection: self.send(connection, frame), connections))

    @ignoring("GoneException")
    def close(self, connection: str) -> None:
        self._client.delete_connection(ConnectionId=connection)
