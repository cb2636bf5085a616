import copy
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tradewind.compat.borrowed.object_storage import ObjectStoragePath
from tradewind.sdk import values
from tradewind.sdk.exceptions import AirflowException

needs_upath = pytest.mark.skipif(not find_spec("upath"), reason="needs universal-pathlib")


def test_without_its_library_it_imports_and_says_what_to_install():
    code = (
        "import sys; sys.modules['upath'] = None\n"
        "from tradewind.compat.borrowed.object_storage import ObjectStoragePath\n"
        "ObjectStoragePath('file:///a')"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'universal-pathlib" in done.stderr.splitlines()[-1]


@needs_upath
def test_files_are_written_listed_copied_and_moved(tmp_path):
    base = ObjectStoragePath(f"file://{tmp_path}")
    (folder := base / "in").mkdir()
    (folder / "a.txt").write_text("four")
    with pytest.raises(IsADirectoryError, match="recursive=True"):
        folder.copy(base / "out")
    folder.copy(base / "out", recursive=True)
    (folder / "a.txt").move(base)
    assert {(p.key.removeprefix(base.key), p.size()) for p in base.rglob("*.txt")} == {
        ("/a.txt", 4),
        ("/out/a.txt", 4),
    }


@needs_upath
def test_a_path_keeps_its_connection_wherever_it_goes():
    path = ObjectStoragePath("s3://shop@bucket/in") / "a.txt"
    assert (path.bucket, path.key, path.namespace) == ("bucket", "in/a.txt", "s3://bucket")
    for same in values.decode(values.encode(path)), copy.deepcopy(path), ObjectStoragePath(path):
        assert (same, same.conn_id, str(same)) == (path, "shop", "s3://shop@bucket/in/a.txt")


@needs_upath
def test_the_provider_opens_the_store_with_the_connection(provider, tmp_path):
    (tmp_path / "bucket").mkdir()
    (ObjectStoragePath("s3://bucket/", conn_id="shop") / "a.txt").write_text("kept")
    assert (tmp_path / "bucket" / "a.txt").read_text() == "kept"


@needs_upath
def test_a_connection_that_no_provider_can_use_is_not_ignored():
    with pytest.raises(AirflowException, match="No installed provider opens gs://"):
        _ = ObjectStoragePath("gs://shop@bucket/a").fs
