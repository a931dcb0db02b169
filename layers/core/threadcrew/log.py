"""Structured JSON logging. A line holds ids and reasons, never a message's text or a secret."""

import errno
import os
import traceback
from typing import Any

import msgspec
from aws_lambda_powertools import Logger
from aws_lambda_powertools.logging.formatter import LambdaPowertoolsFormatter

from threadcrew.domain.audit import AuditEvent

_QUOTE_NO_INPUT = ("botocore", "sqlite3")


def cause_of(error: BaseException) -> str:
    """Describes an error. A message may quote the input, so only those of storage and system errors are kept."""
    if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
        return f"{type(error).__name__}: {os.strerror(error.errno)}"
    return type(error).__name__ + (f": {error}" if type(error).__module__.startswith(_QUOTE_NO_INPUT) else "")


class _Formatter(LambdaPowertoolsFormatter):
    def formatException(self, raised: Any) -> str:  # noqa: N802
        _, error, trace = raised
        return "".join([*traceback.format_tb(trace), cause_of(error)])


log = Logger(service="threadcrew", logger_formatter=_Formatter(serialize_stacktrace=False))


def log_audit(event: AuditEvent) -> None:
    log.info(event.event, extra=msgspec.to_builtins(event))
