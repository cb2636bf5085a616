"""Credentials for Kubernetes, from where spark-submit takes its own.

The `kubernetes` package could read them, but spark-submit does not need it, so few have it.
"""

import base64
import json
import os
import ssl
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from tradewind.operators.spark.clusters.rest import TIMEOUT, Unanswered

_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_PLUGIN_TOKEN_LIFE = 60.0
_FILES = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
# By the last word of a spark.kubernetes.authenticate.submission.* property.
_FROM_SPARK = dict(
    zip(("caCertFile", "clientCertFile", "clientKeyFile", "oauthTokenFile"), _FILES, strict=True)
)


class KubeAccess:
    def __init__(self, options: Mapping[str, str], token: str | None) -> None:
        self._entry = _from_kubeconfig(options.get("context")) or _from_service_account()
        for word, key in _FROM_SPARK.items():
            if path := options.get(word):
                self._entry |= {key: path, f"{key}-data": None}
        self.namespace: str = self._entry.get("namespace") or "default"
        self._given = token
        self._issued, self._renew_at = "", 0.0

    def tls(self) -> ssl.SSLContext:
        authority = self._pem("certificate-authority")
        context = ssl.create_default_context(cadata=authority.decode() or None)
        if self._entry.get("insecure-skip-tls-verify"):
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if certificate := self._pem("client-certificate"):
            with tempfile.NamedTemporaryFile() as file:  # ssl takes a key only from a file
                file.write(certificate + b"\n" + self._pem("client-key"))
                file.flush()
                context.load_cert_chain(file.name)
        return context

    def token(self) -> str | None:
        """Asked for each request, since tokens expire sooner than some jobs end."""
        if self._given:
            return self._given
        try:
            if path := self._entry.get("tokenFile"):
                return Path(path).read_text().strip()
            if plugin := self._entry.get("exec"):
                return self._from_plugin(plugin)
        except (OSError, subprocess.SubprocessError) as error:
            raise Unanswered(f"there is no token for Kubernetes ({error})") from None
        provided = self._entry.get("auth-provider", {}).get("config", {})
        return self._entry.get("token") or provided.get("id-token") or None

    def _from_plugin(self, plugin: dict[str, Any]) -> str:
        if time.monotonic() >= self._renew_at:
            request = {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential"}
            env = {each["name"]: each["value"] for each in plugin.get("env") or ()}
            env["KUBERNETES_EXEC_INFO"] = json.dumps({**request, "spec": {"interactive": False}})
            command = [plugin["command"], *(plugin.get("args") or ())]
            done = subprocess.run(
                command, env=os.environ | env, capture_output=True, timeout=TIMEOUT, check=False
            )
            if done.returncode:
                raise Unanswered(f"{command[0]} gave no token, and exited with {done.returncode}")
            self._issued = json.loads(done.stdout)["status"]["token"]
            self._renew_at = time.monotonic() + _PLUGIN_TOKEN_LIFE
        return self._issued

    def _pem(self, key: str) -> bytes:
        if data := self._entry.get(f"{key}-data"):
            return base64.b64decode(data)
        return Path(path).read_bytes() if (path := self._entry.get(key)) else b""


def _from_kubeconfig(context_name: str | None) -> dict[str, Any]:
    """A context, its cluster and its user, whose keys do not clash."""
    listed = os.environ.get("KUBECONFIG") or "~/.kube/config"
    path = Path(listed.split(os.pathsep)[0]).expanduser()
    if not path.is_file():
        return {}
    config = yaml.safe_load(path.read_text()) or {}

    def named(kind: str, name: str | None) -> dict[str, Any]:
        entries = config.get(f"{kind}s") or ()
        return next((each[kind] or {} for each in entries if each["name"] == name), {})

    entry = named("context", context_name or config.get("current-context"))
    entry = entry | named("cluster", entry.get("cluster")) | named("user", entry.get("user"))
    return entry | {key: path.parent / entry[key] for key in _FILES if entry.get(key)}


def _from_service_account() -> dict[str, Any]:
    token = _SERVICE_ACCOUNT / "token"
    if "KUBERNETES_SERVICE_HOST" not in os.environ or not token.is_file():
        return {}
    return {
        "tokenFile": token,
        "certificate-authority": _SERVICE_ACCOUNT / "ca.crt",
        "namespace": (_SERVICE_ACCOUNT / "namespace").read_text().strip(),
    }
