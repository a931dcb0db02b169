"""The JSON API."""

import os
from functools import partial

from threadcrew.api import app
from threadcrew.api.call import Services
from threadcrew.engines.aws.bootstrap import on_aws
from threadcrew.engines.aws.clients import BotocoreClients
from threadcrew.engines.aws.transfers import S3Transfers

clients = BotocoreClients(needs=("lambda", "sqs"))
deployment, transfers = on_aws(clients, os.environ), S3Transfers(clients, os.environ["BUCKET"])
handle = partial(app.handle, Services(deployment, transfers, os.environ["SOCKET_URL"]))
