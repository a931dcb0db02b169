"""The console's routes. All but those of tasks and builds are for owners."""

from threadcrew.api.routes.console import (
    alarms,
    audit,
    bots,
    builds,
    documents,
    hosts,
    installations,
    memories,
    names,
    peers,
    people,
    schedules,
    tasks,
    usage,
)

_SUBJECTS = (
    tasks,
    builds,
    bots,
    documents,
    memories,
    schedules,
    hosts,
    peers,
    installations,
    people,
    names,
    audit,
    usage,
    alarms,
)

ROUTERS = [module.router for module in _SUBJECTS]
