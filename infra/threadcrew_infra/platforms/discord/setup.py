import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from threadcrew.domain.record import Record
from threadcrew.domain.settings import App
from threadcrew.domain.task.command_words import CONNECTION_WORDS, NATIVE, SCHEDULE_WORDS
from threadcrew.platforms.discord import api
from threadcrew.platforms.discord.inbound import READ_HISTORY, SEND_IN_THREADS, SEND_MESSAGES, VIEW_CHANNEL
from threadcrew.platforms.discord.messages import User
from threadcrew.platforms.http import Declined, harmless
from threadcrew_infra.findings import Finding, failed, ok, warning
from threadcrew_infra.platforms.contract import Setup
from threadcrew_infra.problem import Problem

TRY_ADDRESS_EVERY_S = 5.0

T = TypeVar("T")

_PATH = "/discord/interactions"
_TRIES_AT_ADDRESS = 10
_ADD_REACTIONS, _ATTACH_FILES, _MANAGE_THREADS, _CREATE_THREADS = 1 << 6, 1 << 15, 1 << 34, 1 << 35
_PERMISSIONS = (
    VIEW_CHANNEL
    | SEND_MESSAGES
    | READ_HISTORY
    | SEND_IN_THREADS
    | _ADD_REACTIONS
    | _ATTACH_FILES
    | _MANAGE_THREADS
    | _CREATE_THREADS
)
_READS_CONTENT = 1 << 18 | 1 << 19
_TEXT, _FILE = 3, 11
_IN_GUILDS = 0


def _option(kind: int, name: str, description: str, **details: object) -> dict[str, object]:
    return {"type": kind, "name": name, "description": description, **details}


def _choices(words: Iterable[str]) -> list[dict[str, str]]:
    return [{"name": word, "value": word} for word in words]


_ACTIONS = _choices(("add", "remove", "enable", "disable", "search"))
_OPTIONS = {
    "ask": [
        _option(_TEXT, "request", "Begin with @name to pick a bot", required=True),
        _option(_FILE, "file", "A file that it is about"),
    ],
    "bots": [
        _option(_TEXT, "action", "Leave it out for the list", choices=_ACTIONS),
        _option(_TEXT, "bot", "Its name, or words to search for"),
    ],
    "schedules": [
        _option(_TEXT, "action", "Leave it out for the list", choices=_choices(SCHEDULE_WORDS)),
        _option(_TEXT, "id", "As /schedules shows it"),
    ],
    "remember": [_option(_TEXT, "fact", "One line", required=True)],
    "forget": [_option(_TEXT, "number", "A number or an id that /memories shows, or “me”", required=True)],
    "connections": [
        _option(_TEXT, "action", "What to do", choices=_choices(CONNECTION_WORDS)),
        _option(_TEXT, "name", "A server's name, or the code to confirm"),
    ],
    "link": [_option(_TEXT, "code", "Leave it out to get one")],
    **{verb: [_option(_TEXT, "task", "Its id, if there are several")] for verb in ("stop", "continue")},
}


class _Application(Record, frozen=True):
    id: str
    name: str
    verify_key: str
    flags: int = 0
    interactions_endpoint_url: str | None = None


class _Gateway(Record, frozen=True):
    url: str


class DiscordSetup(Setup):
    name = "discord"
    identified = ("id", "public_key", "user_id", "username")
    reach_advice = "They have to share a server with the bot, and allow direct messages from it."
    listens_with = "discord"

    def identify(self) -> App:
        application = self._application()
        bot = self._call("GET", "/users/@me", User)
        return self.app.replace(
            id=application.id, public_key=application.verify_key, user_id=bot.id, username=bot.username
        )

    def invitation(self, code: str, redirect_url: str) -> str:
        query = f"client_id={self.app.id}&scope=bot+applications.commands&permissions={_PERMISSIONS}"
        link = f"https://discord.com/oauth2/authorize?{query}"
        return f"Add the bot to a server:\n\n    {link}\n\nThen use /link there, with this code:\n\n    {code}"

    def prepare_to_listen(self) -> None:
        self._register_commands()

    def attach(self, url: str, *, take_over: bool = False) -> str:
        """Register the commands and the interactions URL. With no URL, interactions go to the listener."""
        self._register_commands()
        known, ours = self._application().interactions_endpoint_url or "", url and url + _PATH
        if known not in ("", ours) and not take_over:
            return (
                "Discord: this app's commands go to another address, perhaps another stack's, and still do. "
                "Give each stack an app of its own, or move this one with `threadcrew connect discord --take-over`."
            )
        if known != ours:
            self._give_address(ours)
        return "Discord: the commands are registered. Link a server with `threadcrew install discord`."

    def detach(self, url: str) -> None:
        if self._application().interactions_endpoint_url == url + _PATH:
            self._give_address("")

    def examine(self, url: str | None, connect: str) -> Iterator[Finding]:
        application, check = self._application(), "discord interactions"
        yield ok("discord token", f"the app {application.name}")
        if url and application.interactions_endpoint_url != url + _PATH:
            yield failed(check, "they do not come here", f"Run {connect}, with --take-over if they go elsewhere.")
        else:
            yield ok(check, f"they go to {application.interactions_endpoint_url or 'the listener'}")
        if self.reads_content():
            yield ok("discord message content", "on, so bots see a thread's earlier messages")
        else:
            fix = "Turn on the Message Content Intent on the app's Bot page."
            yield warning("discord message content", "off, so bots see only messages that mention the app", fix)

    def reads_content(self) -> bool:
        return bool(self._application().flags & _READS_CONTENT)

    def gateway_url(self) -> str:
        return self._call("GET", "/gateway/bot", _Gateway).url

    def _give_address(self, address: str) -> None:
        """Set the URL, with retries: Discord tests it, and the ingress's cached settings may lack the app for 30 s."""
        setting = {"interactions_endpoint_url": address or None}
        with self._explained():
            for tried in range(_TRIES_AT_ADDRESS):
                time.sleep(TRY_ADDRESS_EVERY_S if tried else 0)
                with harmless(api.INVALID_FORM):
                    api.call(self.credentials, "PATCH", "/applications/@me", json=setting)
                    return
        raise Problem(
            f"Discord tried {address} and did not get this app's response. Check that it is a public https address "
            "of this stack, and run `threadcrew connect discord` again."
        )

    def _register_commands(self) -> None:
        commands = [
            {"name": verb, "description": description, "options": _OPTIONS.get(verb, []), "contexts": [_IN_GUILDS]}
            for verb, description in NATIVE.items()
        ]
        self._call("PUT", f"/applications/{self.app.id}/commands", object, json=commands)

    def _application(self) -> _Application:
        return self._call("GET", "/applications/@me", _Application)

    def _call(self, method: str, path: str, shape: type[T], **request: Any) -> T:
        with self._explained():
            try:
                return api.call(self.credentials, method, path, **request).json(shape)
            except Declined as refusal:
                raise Problem(f"Discord refused {method} {path}: {refusal}.") from None


SETUP = DiscordSetup
