"""Builds a `Deployment` from the AWS implementations of the ports."""

import os
from collections.abc import Iterable, Mapping

from threadcrew.deployment import Deployment
from threadcrew.engines.aws.blobs import S3Blobs
from threadcrew.engines.aws.clients import BotocoreClients, Clients
from threadcrew.engines.aws.converter import LambdaConverter
from threadcrew.engines.aws.dynamo import DynamoTable
from threadcrew.engines.aws.signals import AwsSignals
from threadcrew.store import Store


def in_lambda(*, needs: Iterable[str] = ()) -> Deployment:
    return on_aws(BotocoreClients(needs), os.environ)


def on_aws(clients: Clients, environment: Mapping[str, str]) -> Deployment:
    blobs = S3Blobs(clients, environment["BUCKET"])
    return Deployment(
        Store(DynamoTable(clients, environment["TABLE"], environment["BUCKET"])),
        blobs,
        AwsSignals(clients, environment),
        LambdaConverter(clients, blobs, environment),
        lambda name: clients["secretsmanager"].get_secret_value(SecretId=environment[name])["SecretString"],
    )
