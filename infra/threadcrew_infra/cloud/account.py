"""The user's AWS account, and messages for its errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import botocore.session
from botocore import exceptions
from botocore.config import Config

from threadcrew_infra import administration
from threadcrew_infra.problem import Problem
from threadcrew_infra.state import NOT_ANSWERING

_SIGN_IN = "Run `aws configure` or `aws sso login`, or set AWS_PROFILE."
_BAD_CREDENTIALS = (
    "ExpiredToken",
    "InvalidAccessKeyId",
    "InvalidClientTokenId",
    "InvalidSignature",
    "SignatureDoesNotMatch",
    "UnrecognizedClient",
)
_CONFIG = Config(connect_timeout=10, read_timeout=120, retries={"mode": "standard"})


class Account:
    def __init__(self) -> None:
        self._session = botocore.session.get_session()
        if self._session.get_credentials() is None:
            raise Problem(f"There are no AWS credentials. {_SIGN_IN}")
        # The AWS and SAM commands read this variable, and botocore does not.
        self.region: str = os.environ.get("AWS_REGION") or self._session.get_config_variable("region")
        if not self.region:
            raise Problem("No AWS region is set. Set AWS_REGION, such as to us-east-1, or run `aws configure`.")

    def client(self, service: str, url: str | None = None) -> Any:
        return self._session.create_client(service, self.region, endpoint_url=url, config=_CONFIG)


@contextmanager
def explained(*, is_local: bool = False) -> Iterator[None]:
    try:
        with administration.explained():
            yield
    except (exceptions.BotoCoreError, exceptions.ClientError) as error:
        if is_local and isinstance(error, exceptions.ConnectionError):
            raise Problem(NOT_ANSWERING) from None
        raise Problem(_words(error)) from None


def _words(error: Exception) -> str:
    if isinstance(error, exceptions.ConnectionError):
        return f"AWS did not answer: {error}. Check the region and your network, and try again."
    if not isinstance(error, exceptions.ClientError):
        return f"AWS could not be called: {str(error).rstrip('.')}. {_SIGN_IN}"
    code, detail = (str(error.response.get("Error", {}).get(part, "")).rstrip(".") for part in ("Code", "Message"))
    if code.startswith(_BAD_CREDENTIALS):
        return f"AWS does not accept your credentials: {detail}. {_SIGN_IN}"
    if code.startswith(("AccessDenied", "Unauthorized", "Forbidden")):
        return f"AWS denied {error.operation_name}: {detail}. Use credentials that may do that, and try again."
    return f"AWS's {error.operation_name} failed with {code}: {detail}. Running the command again is safe."
