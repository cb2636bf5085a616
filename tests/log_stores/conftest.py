"""A real seaweedfs and a real OpenSearch, on loopback. Run by `make test-logs`."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import httpx
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from logs.conftest import configure, gcs  # noqa: F401
from support.waiting import free_port, wait_for

PREFIX = Path(os.environ["STORES_PREFIX"])
KEY, SECRET = "dummy-key", "dummy-secret-key"
_NOBODY = 65534


@contextmanager
def _running(command, folder, **options):
    with (folder / "output").open("w") as output:
        streams = {"stdout": output, "stderr": subprocess.STDOUT}
        process = subprocess.Popen(command, start_new_session=True, **streams, **options)
    try:
        yield process
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Seaweed:
    def __init__(self, process, port):
        self.process, self.url = process, f"http://127.0.0.1:{port}"
        keys = {"aws_access_key_id": KEY, "aws_secret_access_key": SECRET}
        config = Config(retries={"total_max_attempts": 1})
        self.client = boto3.client("s3", "us-east-1", endpoint_url=self.url, config=config, **keys)

    def new_bucket(self):
        with suppress(BotoCoreError, ClientError):
            self.client.create_bucket(Bucket=(name := f"logs-{uuid.uuid4().hex[:8]}"))
            self.client.put_object(Bucket=name, Key="ready", Body=b"x")
            return name
        return None

    def connection(self, secret=SECRET):
        extra = {"endpoint_url": self.url, "region_name": "us-east-1"}
        return json.dumps({"conn_type": "aws", "login": KEY, "password": secret, "extra": extra})


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("seaweed"), free_port()
    user = {"name": "logs", "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user | {"actions": ["Admin"]}]}))
    command = [PREFIX / "bin/weed", "server", "-s3", f"-dir={folder}", "-master.telemetry=false"]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-volume.max=200"]
    command += [f"-s3.config={folder}/s3.json", f"-s3.port={port}", "-s3.port.iceberg=0"]
    command += [f"-{part}.port={free_port()}" for part in ("master", "volume", "filer")]
    command += [f"-{part}.port.grpc={free_port()}" for part in ("master", "volume", "filer", "s3")]
    with _running([*command, "-master.volumeSizeLimitMB=1024"], folder, cwd=folder) as process:
        server = Seaweed(process, port)
        wait_for(server.new_bucket, (folder / "output").read_text)
        yield server
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def opensearch():
    """A client of it. Its folder is not pytest's, as it refuses to run as root."""
    port, installed = free_port(), PREFIX / "libexec/opensearch"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        # A home of its own, as it writes beside its programs.
        for part in ("agent", "lib", "modules"):
            (folder / part).symlink_to(installed / part)
        for part in ("bin", "config"):
            shutil.copytree(installed / part, folder / part)
        for part in ("config", "logs", "plugins"):
            (folder / part).mkdir(exist_ok=True)
            (folder / part).chmod(0o777)
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        command = [folder / "bin/opensearch", *(f"-E{k}={v}" for k, v in settings.items())]
        env = {"PATH": os.defpath, "OPENSEARCH_JAVA_HOME": str(PREFIX / "lib/jvm")}
        user = {"user": _NOBODY, "group": _NOBODY} if os.geteuid() == 0 else {}
        client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)

        def is_ready():
            with suppress(httpx.HTTPError):
                return client.get("/_cluster/health?wait_for_status=yellow").is_success

        with _running(command, folder, cwd=folder, env=env, **user), client:
            wait_for(is_ready, (folder / "output").read_text)
            yield client
