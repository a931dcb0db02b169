import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

from telegram import Bot, error

from threadcrew.domain.settings import App
from threadcrew.domain.task.command_words import NATIVE
from threadcrew.platforms.contract import Unauthorized
from threadcrew.platforms.telegram.outbound import bot_for
from threadcrew_infra.findings import Finding, failed, ok, warning
from threadcrew_infra.platforms.contract import Setup
from threadcrew_infra.problem import Problem

T = TypeVar("T")

PATH = "/telegram/webhook"
UPDATES = ["message", "edited_message", "message_reaction", "callback_query", "my_chat_member"]
_RECENT_S = 3600
_HAS_WEBHOOK = "this bot has a webhook, perhaps another stack's, and polling would not get its messages"
_FREE_IT = "Give this stack a bot of its own, or remove the webhook with the Bot API's deleteWebhook."


class TelegramSetup(Setup):
    name = "telegram"
    identified = ("id", "user_id", "username")
    reach_advice = "They have to open the bot's chat and press Start, and must not have blocked it."
    listens_with = "telegram.polling"

    def identify(self) -> App:
        me = self._call(lambda bot: bot.get_me())
        return self.app.replace(id=str(me.id), user_id=str(me.id), username=me.username or "")

    def invitation(self, code: str, redirect_url: str) -> str:
        link = f"https://t.me/{self.app.username}"
        return f"For a group, open:\n\n    {link}?startgroup={code}\n\nFor a private chat:\n\n    {link}?start={code}"

    def prepare_to_listen(self) -> None:
        if self._call(lambda bot: bot.get_webhook_info()).url:
            raise Problem(f"telegram.polling: {_HAS_WEBHOOK}. {_FREE_IT}")
        self._register_commands()

    def attach(self, url: str, *, take_over: bool = False) -> str:
        """Register the commands and the webhook, every time, since Telegram does not say which secret it has."""
        self._register_commands()
        if self._call(lambda bot: bot.get_webhook_info()).url not in ("", url + PATH) and not take_over:
            return (
                "Telegram: this bot's messages go to another address, perhaps another stack's, and still do. "
                "Give each stack a bot of its own, or move this one with `threadcrew connect telegram --take-over`."
            )
        if self.app.dials_out:
            self._call(lambda bot: bot.delete_webhook())
            return (
                "Telegram: there is no webhook, so messages come only while `threadcrew up` or a listener runs. "
                "Link a chat with `threadcrew install telegram`."
            )
        secret = self.credentials.webhook_secret
        self._call(lambda bot: bot.set_webhook(url + PATH, secret_token=secret, allowed_updates=UPDATES))
        return "Telegram: the webhook is registered. Link a chat with `threadcrew install telegram`."

    def detach(self, url: str) -> None:
        if self._call(lambda bot: bot.get_webhook_info()).url == url + PATH:
            self._call(lambda bot: bot.delete_webhook())

    def examine(self, url: str | None, connect: str) -> Iterator[Finding]:
        me = self._call(lambda bot: bot.get_me())
        yield ok("telegram token", f"the bot @{me.username}")
        yield self._webhook(url, connect)
        if me.can_read_all_group_messages:
            yield ok("telegram privacy mode", "off, so mentions in groups arrive")
        else:
            fix = "Use /ask, make the bot an admin, or send @BotFather /setprivacy and add the bot to its groups again."
            yield warning("telegram privacy mode", "on, so plain mentions in groups may not arrive", fix)

    def _webhook(self, url: str | None, connect: str) -> Finding:
        check, info = "telegram webhook", self._call(lambda bot: bot.get_webhook_info())
        if self.app.dials_out:
            return failed(check, _HAS_WEBHOOK, _FREE_IT) if info.url else ok(check, "none, as polling needs")
        if not info.url:
            return failed(check, "none is registered", f"Run {connect}.")
        if url and info.url != url + PATH:
            return failed(check, "it points at another address", f"To move it here, run {connect} with --take-over.")
        is_recent = info.last_error_date and info.last_error_date.timestamp() > time.time() - _RECENT_S
        if is_recent and info.pending_update_count:
            detail = f"{info.pending_update_count} updates wait, after this error: {info.last_error_message}"
            return failed(check, detail, f"For a 401, run {connect}. Otherwise see the runbook's ApiErrors.")
        if missing := [kind for kind in UPDATES if info.allowed_updates and kind not in info.allowed_updates]:
            return warning(check, f"it is not registered for {', '.join(missing)}", f"Run {connect}.")
        return ok(check, "registered, and nothing is held up")

    def _register_commands(self) -> None:
        self._call(lambda bot: bot.set_my_commands(list(NATIVE.items())))

    def _call(self, call: Callable[[Bot], Awaitable[T]]) -> T:
        async def calling() -> T:
            bot = bot_for(self.credentials)
            try:
                return await call(bot)
            except error.InvalidToken:
                raise Unauthorized("the bot token was not accepted") from None
            except error.BadRequest as refusal:
                raise Problem(f"Telegram refused: {refusal.message}. Mend that, and try again.") from None
            finally:
                await bot.request.shutdown()

        with self._explained():
            return asyncio.run(calling())


SETUP = TelegramSetup
