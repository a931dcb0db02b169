"""The listener's container. It finds its stack as a function does, from its environment."""

import asyncio
import logging
import os
import tempfile
from pathlib import Path

from threadcrew.engines.aws.bootstrap import in_lambda
from threadcrew_infra.cloud.account import explained
from threadcrew_infra.listeners.supervisor import supervise
from threadcrew_infra.listeners.tokens import configured_tokens
from threadcrew_infra.output import guard_streams

guard_streams()
logging.basicConfig(level=logging.WARNING)
logging.getLogger(__package__).setLevel(logging.INFO)
deployment = in_lambda()
asyncio.run(supervise(deployment, os.environ["URL"], Path(tempfile.gettempdir()), explained, configured_tokens))
