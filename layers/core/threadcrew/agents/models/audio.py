"""One request to the model `transcription`, at any OpenAI-compatible audio endpoint."""

import io
import mimetypes
import wave

import httpx2
import msgspec

from threadcrew.agents.models.request import Cause, ModelFailure, Reply
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.agents.tools.clients.http import bounded
from threadcrew.deployment import Deployment
from threadcrew.domain.bots.trials import Trial
from threadcrew.domain.files.file import MB
from threadcrew.domain.phrases import phrase
from threadcrew.domain.record import Record
from threadcrew.domain.settings import TRANSCRIPTION, ModelKey
from threadcrew.domain.text.redaction import redact

LARGEST = 25 * MB
"""The largest recording that OpenAI accepts."""

_OPENAI = "https://api.openai.com/v1"
_TIMEOUT = httpx2.Timeout(600, connect=10)
_LONGEST_WAIT_S = 24 * 3600
_SUFFIXES = {
    "ogg": ".ogg",
    "opus": ".ogg",
    "mp4": ".m4a",
    "m4a": ".m4a",
    "webm": ".webm",
    "flac": ".flac",
    "wav": ".wav",
}
_CAUSES = {401: Cause.BAD_KEY, 403: Cause.BAD_KEY, 404: Cause.UNKNOWN_MODEL, 429: Cause.UNAVAILABLE}


class _Usage(Record, frozen=True):
    total_tokens: int = 0


class _Transcription(Record, frozen=True):
    text: str
    usage: _Usage | None = None


async def transcribe(deployment: Deployment, media_type: str, audio: bytes) -> Reply:
    model = deployment.settings.transcription
    if model is None or (key := deployment.secret_store.model_key(TRANSCRIPTION, model)) is None:
        return Reply(failure=ModelFailure(phrase("reason.model_changing", model=TRANSCRIPTION), Cause.UNAVAILABLE))
    headers = {"Authorization": f"Bearer {key.api_key}"} if key.api_key else {}
    try:
        async with httpx2.AsyncClient(**bounded(2 * MB, headers), timeout=_TIMEOUT) as client:
            response = await client.post(
                f"{(model.base_url or _OPENAI).rstrip('/')}/audio/transcriptions",
                data={"model": model.name, "response_format": "json"},
                files={"file": (_name_for(media_type), audio, media_type)},
            )
        if not response.is_success:
            return Reply(failure=_failure(response, key))
        transcription = msgspec.json.decode(response.content, type=_Transcription)
    except (httpx2.TransportError, msgspec.DecodeError, ToolFailure) as error:
        cause = Cause.UNAVAILABLE if isinstance(error, httpx2.TransportError) else Cause.OTHER
        return Reply(failure=ModelFailure(phrase("reason.model_failed", detail=type(error).__name__), cause))
    return Reply(transcription.text.strip(), tokens=transcription.usage.total_tokens if transcription.usage else 0)


async def try_out(deployment: Deployment) -> Trial:
    """Test the model with a second of silence."""
    with wave.open(silence := io.BytesIO(), "wb") as recording:
        recording.setparams((1, 2, 16_000, 0, "NONE", ""))
        recording.writeframes(bytes(32_000))
    failure = (await transcribe(deployment, "audio/wav", silence.getvalue())).failure
    return Trial(words=failure.reason if failure else None)


def _name_for(media_type: str) -> str:
    """Return a file name with the right suffix, from which endpoints detect the format."""
    known = _SUFFIXES.get(media_type.partition("/")[2].removeprefix("x-"))
    return "audio" + (known or mimetypes.guess_extension(media_type) or "")


def _failure(response: httpx2.Response, key: ModelKey) -> ModelFailure:
    status, wait = response.status_code, response.headers.get("retry-after", "")
    reason = phrase("reason.model_refused", status=status, detail=redact(response.text, key.secrets)[:300])
    cause = Cause.UNAVAILABLE if status >= 500 else _CAUSES.get(status, Cause.OTHER)
    wait_s = min(int(wait[:9]), _LONGEST_WAIT_S) if wait.isdecimal() else 0
    return ModelFailure(reason, cause, status, retry_after_s=wait_s)
