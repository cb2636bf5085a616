"""Talking to an OpenID Connect provider: the code flow, with PKCE."""

import base64
import hashlib
import secrets
from collections.abc import Mapping
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qsl, quote_plus, urlencode, urlsplit

import msgspec

from tradewind.config import settings
from tradewind.model.access import User, role_named
from tradewind.model.errors import Forbidden, TradewindError
from tradewind.operations import sign_in

_TIMEOUT = 10
_CLOCK_SKEW = 60
# Not `none`, and none with a shared secret, for which a public key could be passed off.
_ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)] + [
    "EdDSA"
]


class ProviderFailed(TradewindError):
    pass


class Attempt(NamedTuple):
    """What ties the provider's answer to the browser that began the sign-in."""

    state: str
    nonce: str
    verifier: str

    @classmethod
    def new(cls) -> Self:
        return cls(*(secrets.token_urlsafe(32) for _ in cls._fields))


class _Metadata(msgspec.Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    token_endpoint_auth_methods_supported: list[str] = msgspec.field(
        default_factory=lambda: ["client_secret_basic"]
    )


class _Tokens(msgspec.Struct):
    id_token: str
    access_token: str = ""


def sign_in_url(attempt: Attempt) -> str:
    challenge = base64.urlsafe_b64encode(hashlib.sha256(attempt.verifier.encode()).digest())
    asked = {
        "response_type": "code",
        "client_id": settings.OIDC_CLIENT_ID.get(),
        "redirect_uri": _callback_url(),
        "scope": settings.OIDC_SCOPES.get(),
        "state": attempt.state,
        "nonce": attempt.nonce,
        "code_challenge": challenge.rstrip(b"=").decode(),
        "code_challenge_method": "S256",
    }
    endpoint = urlsplit(_metadata().authorization_endpoint)
    return endpoint._replace(query=urlencode(dict(parse_qsl(endpoint.query)) | asked)).geturl()


def user_for(code: str, attempt: Attempt) -> User:
    provider = _metadata()
    given = _redeem(provider, code, attempt)
    claims = _verified(provider, given.id_token, attempt)
    name_claim, roles_claim = settings.OIDC_NAME_CLAIM.get(), settings.OIDC_ROLES_CLAIM.get()
    if provider.userinfo_endpoint and not (claims.get(name_claim) and _at(claims, roles_claim)):
        bearer = {"Authorization": f"Bearer {given.access_token}"}
        more = _call("GET", provider.userinfo_endpoint, dict[str, Any], headers=bearer)
        claims = (more if more.get("sub") == claims["sub"] else {}) | claims
    if not isinstance(name := claims.get(name_claim), str):
        raise Forbidden(
            f"The provider gives no claim {name_claim!r}. Set {settings.OIDC_NAME_CLAIM} to one "
            f"of: {', '.join(sorted(claims))}."
        )
    subject = hashlib.sha256(msgspec.json.encode([provider.issuer, claims["sub"]])).hexdigest()
    full_name, email = (str(claims.get(each) or "") for each in ("name", "email"))
    return sign_in.vouched_for(subject, name, _roles(_at(claims, roles_claim)), full_name, email)


def _metadata() -> _Metadata:
    """Asked for at each sign-in, as are the keys: sign-ins are rare, and keys change."""
    issuer = settings.OIDC_ISSUER.get().rstrip("/")
    found: _Metadata = _call("GET", f"{issuer}/.well-known/openid-configuration", _Metadata)
    if found.issuer.rstrip("/") != issuer:
        raise ProviderFailed(
            f"The provider calls itself {found.issuer}. Set {settings.OIDC_ISSUER} to that."
        )
    return found


def _redeem(provider: _Metadata, code: str, attempt: Attempt) -> _Tokens:
    client, secret = settings.OIDC_CLIENT_ID.get(), settings.OIDC_CLIENT_SECRET.get()
    form = {
        "grant_type": "authorization_code",
        "code": code,
        "redirect_uri": _callback_url(),
        "code_verifier": attempt.verifier,
    }
    auth = None
    if secret and "client_secret_basic" in provider.token_endpoint_auth_methods_supported:
        auth = quote_plus(client), quote_plus(secret)
    else:
        form |= {"client_id": client} | ({"client_secret": secret} if secret else {})
    tokens: _Tokens = _call("POST", provider.token_endpoint, _Tokens, data=form, auth=auth)
    return tokens


def _verified(provider: _Metadata, id_token: str, attempt: Attempt) -> dict[str, Any]:
    import jwt  # which takes 8 MB

    client = settings.OIDC_CLIENT_ID.get()
    try:
        keys = jwt.PyJWKSet.from_dict(_call("GET", provider.jwks_uri, dict[str, Any]))
        named = jwt.get_unverified_header(id_token).get("kid")
        claims: dict[str, Any] = jwt.decode(
            id_token,
            (keys[named] if named else keys.keys[0]).key,
            _ALGORITHMS,
            options={"require": ["exp", "sub"]},
            audience=client,
            issuer=provider.issuer,
            leeway=_CLOCK_SKEW,
        )
    except (jwt.PyJWTError, KeyError, TypeError) as error:
        raise Forbidden(f"The provider's ID token is not valid: {error}. Sign in again.") from None
    if claims.get("nonce") != attempt.nonce or claims.get("azp", client) != client:
        raise Forbidden("The provider's ID token is for another sign-in. Sign in again.")
    return claims


def _at(claims: Mapping[str, Any], path: str) -> Any:
    """A claim's own name may have dots, as a URL does."""
    if path in claims:
        return claims[path]
    first, _, rest = path.partition(".")
    return _at(inner, rest) if isinstance(inner := claims.get(first), dict) else None


def _roles(claimed: Any) -> set[str]:
    names = _texts(claimed)
    if mapping := settings.OIDC_ROLE_MAPPING.get():
        names = [role for name in names for role in _texts(mapping.get(name))]
    return set(map(role_named, names))


def _texts(value: Any) -> list[str]:
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
    ]


def _callback_url() -> str:
    return f"{settings.BASE_URL.get().rstrip('/')}/auth/callback"


def _call(method: str, url: str, shape: Any, **more: Any) -> Any:
    import httpx  # which a server without single sign-on has no use for

    try:
        answer = httpx.request(method, url, timeout=_TIMEOUT, **more)
        if answer.is_success:
            return msgspec.json.decode(answer.content, type=shape)
        cause = f"{answer.status_code} {answer.text[:200]}"
    except (httpx.HTTPError, httpx.InvalidURL, msgspec.DecodeError) as error:
        cause = str(error) or type(error).__name__
    raise ProviderFailed(
        f"The sign-in provider failed at {url}: {cause}. Sign in again, or have an administrator "
        "check the settings under [oidc]."
    )
