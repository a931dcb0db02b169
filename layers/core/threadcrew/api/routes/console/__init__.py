"""The console's routes. Each one checks its caller's rights itself."""

from threadcrew.api.routes.console import (
    alarms,
    audit,
    bots,
    builds,
    connections,
    crews,
    documents,
    hosts,
    installations,
    memories,
    names,
    peers,
    people,
    platforms,
    schedules,
    servers,
    summary,
    tasks,
    triggers,
    usage,
)

_FOR_ALL = (tasks, builds, crews, platforms)
_FOR_OWNERS = (
    bots,
    connections,
    documents,
    memories,
    schedules,
    triggers,
    hosts,
    peers,
    installations,
    people,
    names,
    audit,
    usage,
    summary,
    alarms,
    servers,
)
ROUTERS = [module.router for module in _FOR_ALL + _FOR_OWNERS]
