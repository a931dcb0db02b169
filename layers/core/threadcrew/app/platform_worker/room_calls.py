"""Answers a step's calls to read beyond its conversation. Whatever leaves here has passed guarantee 5."""

from threadcrew.app.platform_worker.audiences import MOST_SOURCES, Gate
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.message import Address
from threadcrew.domain.task.room_calls import CheckPublic, CheckSources, RoomCall
from threadcrew.domain.task.task import Task


def reply_to(deployment: Deployment, task: Task, call: RoomCall) -> list[Address] | bool | None:
    if (installation := deployment.installation(task.address)) is None:
        return None
    gate = Gate(deployment, task, deployment.lookups(installation))
    match call:
        case CheckSources():
            return list(filter(gate.allows, call.sources[:MOST_SOURCES]))
        case CheckPublic():
            return gate.audience(task.address).is_public
