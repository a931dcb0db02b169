"""The listener's container. It finds its stack as a function does, from its environment."""

import asyncio
import logging
import os
import tempfile
from pathlib import Path

from threadcrew.deployment import Deployment
from threadcrew_infra.listening.supervising import supervise
from threadcrew_infra.output import guard_streams

guard_streams()
logging.basicConfig(level=logging.WARNING)
logging.getLogger(__package__).setLevel(logging.INFO)
deployment = Deployment.from_environment()
asyncio.run(supervise(deployment, os.environ["URL"], Path(tempfile.gettempdir())))
