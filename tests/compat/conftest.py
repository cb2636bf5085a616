import sys

import pytest
from sdk.bench import bench  # noqa: F401

from tradewind import compat


@pytest.fixture(autouse=True)
def installed():
    compat.install()


@pytest.fixture
def provider(bench, monkeypatch):  # noqa: F811
    """An installed provider with a hook, and a file system that is a folder."""
    (info := bench.folder / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[apache_airflow_provider]\nprovider_info = acme:info\n")
    (bench.folder / "acme.py").write_text(
        "from airflow.sdk import BaseHook\n"
        "class Hook(BaseHook):\n"
        "    conn_name_attr = 'acme_id'\n"
        "    def __init__(self, **given): self.given = given\n"
        "schemes = ['s3']\n"
        "def get_fs(conn_id, options):\n"
        "    from fsspec.implementations.dirfs import DirFileSystem\n"
        "    folder = BaseHook.get_connection(conn_id).schema\n"
        "    return DirFileSystem(folder, target_protocol='file')\n"
        "def info(): return {\n"
        "    'filesystems': ['acme'],\n"
        "    'connection-types': [{'connection-type': 'acme', 'hook-class-name': 'acme.Hook'}]}\n"
    )
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", f"acme:///{bench.folder}")
    yield
    sys.modules.pop("acme", None)
