"""Pairing, tickets and the hosts' sockets."""

import os

from threadcrew.engines.aws.bootstrap import on_aws
from threadcrew.engines.aws.clients import BotocoreClients
from threadcrew.engines.aws.sockets import GatewaySockets
from threadcrew.engines.aws.transfers import S3Transfers
from threadcrew.features.hosts.routes import Routes

clients = BotocoreClients(needs=("apigatewaymanagementapi", "secretsmanager", "stepfunctions", "sqs"))
deployment, transfers = on_aws(clients, os.environ), S3Transfers(clients, os.environ["BUCKET"])
handle = Routes(deployment, transfers, GatewaySockets(clients).send, os.environ["SOCKET_URL"]).handle
