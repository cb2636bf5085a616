"""Taking the secrets that a child process knows out of what it hands in to be stored."""

import msgspec
from msgspec.structs import replace

from tradewind.model.secrets import known
from tradewind.protocol.handoff import Handoff
from tradewind.protocol.launch import Launch, Result
from tradewind.protocol.requests import Seal, Unseal
from tradewind.protocol.runtime import ask
from tradewind.sdk.masking import mask_exactly

_Sealed = tuple[bytes, bytes, bytes | None, list[bytes]]


def concealed(result: Result) -> Result:
    """XComs stay as they are: they are the task's data."""
    if not known:
        return result
    report = result.report
    texts = {name: getattr(report, name) for name in ("error", "callback_error", "label")}
    report = replace(report, **{name: text and known.hide(text) for name, text in texts.items()})
    return replace(result, report=report, handoff=result.handoff and _sealed(result.handoff))


def revealed(launch: Launch) -> Launch:
    """With its handoff as the task left it, and the secrets in that masked here too."""
    if not launch.handoff or not (handoff := Handoff.decode(launch.handoff)).sealed:
        return launch
    content = msgspec.msgpack.decode(ask(Unseal(token=handoff.sealed)), type=_Sealed)
    of_trigger, of_method, event, secrets = content
    mask_exactly([secret.decode(errors="surrogatepass") for secret in secrets])
    handoff = replace(
        handoff, trigger_kwargs=of_trigger, method_kwargs=of_method, event=event, sealed=b""
    )
    return replace(launch, handoff=handoff.encode())


def _sealed(data: bytes) -> bytes:
    """A trigger needs its arguments, so those that hold a secret are encrypted, not masked."""
    handoff = Handoff.decode(data)
    handoff = replace(handoff, error=handoff.error and known.hide(handoff.error))
    parts = handoff.trigger_kwargs, handoff.method_kwargs, handoff.event
    if secrets := known.found_in(b"\n".join(filter(None, parts))):
        content = *parts, [secret.encode(errors="surrogatepass") for secret in secrets]
        token = ask(Seal(value=msgspec.msgpack.encode(content)))
        handoff = replace(
            handoff, trigger_kwargs=b"{}", method_kwargs=b"{}", event=None, sealed=token
        )
    return handoff.encode()
