"""The owner's API token in the state directory, with which the commands on that machine call their stack."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from threadcrew.accounts import sign_ins
from threadcrew.deployment import Deployment
from threadcrew.disk import write_durably
from threadcrew.domain.people.accounts import OWNER
from threadcrew.tasks.commits import commit
from threadcrew_infra.state import StateDirectory


def ensure(deployment: Deployment, state: StateDirectory) -> str:
    """Returns a working token that may grant access. A revoked token stays revoked, and a new one takes its file."""
    with _one_at_a_time(state):
        secret = state.read_owner_token()
        caller = sign_ins.caller(deployment.store, sign_ins.digest(secret), deployment.clock())
        if caller is None:
            secret = sign_ins.new_secret()
            write_durably(state.owner_token, [f"{secret}\n".encode()])
            commit(
                deployment,
                lambda tx: sign_ins.add(tx, OWNER, secret, "token", "threadcrew up", None, grants_access=True),
            )
        elif not caller.sign_in.grants_access:
            granting = caller.sign_in.replace(grants_access=True)
            commit(deployment, lambda tx: tx.also(lambda batch: batch.put_sign_in(granting)))
        return secret


@contextmanager
def _one_at_a_time(state: StateDirectory) -> Iterator[None]:
    """Locks the directory, so that commands which find the token revoked at the same moment make only one new one."""
    folder = os.open(state.path, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
