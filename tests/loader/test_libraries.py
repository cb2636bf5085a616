"""Which libraries a DAG file is seen to import before it does anything else."""

import pytest

from tradewind.loader.libraries import imported_first, packages_of

S3 = "airflow.providers.amazon"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import os, pandas as pd\nimport a.b\nx = 1", ["pandas", "a", "a.b"]),
        (
            '"""Doc.\nwith = words\n"""\n# note\nfrom a import (\n b,\n c)\nx = 1',
            ["a", "a:b", "a:c"],
        ),
        ("\ufeffimport a\r\nimport b\r\nx = 1\r\n", ["a", "b"]),
        ("import a\nos.environ['X'] = '1'\nimport b\nx = 1", ["a"]),
        ("import a; prepare(); import b\nx = 1", ["a"]),
        ("try:\n import a\nexcept ImportError:\n pass\nimport b\nx = 1", ["b"]),
        ("import a\ntry:\n import b\nexcept ImportError:\n b = None\nimport c\nx = 1", ["a"]),
        ("import a\ntry: prepare()\nexcept OSError: pass\nimport c\nx = 1", ["a"]),
        ("import a\nfrom . import b\nimport c\nx = 1", ["a"]),
        ("import a\nimport b", ["a", "b"]),
        ("from airflow import DAG\nfrom airflow.providers.standard.x import Y\nx = 1", []),
        (f"from {S3}.s3 import Hook\nx = 1", [S3, f"{S3}.s3", f"{S3}.s3:Hook"]),
        ("import a\nimport (\nx = 1", []),
        ("PK\x03\x04\x00\x00\xff", []),
    ],
)
def test_only_the_imports_at_the_top_count(source, expected):
    assert imported_first(source.encode(), []) == expected


def test_it_goes_into_the_first_own_module_and_no_further(tmp_path):
    (tmp_path / "common").mkdir()
    (tmp_path / "common" / "__init__.py").touch()
    (tmp_path / "common" / "io.py").write_text("import b\nprepare()\nimport c\n")
    (tmp_path / "loop.py").write_text("import loop\n")

    assert imported_first(b"import a\nfrom common import io\nimport d\n", [tmp_path]) == ["a", "b"]
    assert imported_first(b"import loop\nimport d\n", [tmp_path]) == []
    tried = b"import a\ntry:\n import loop\nexcept ImportError:\n pass\nimport d\n"
    assert imported_first(tried, [tmp_path]) == ["a"]


def test_a_message_names_only_the_packages():
    assert packages_of(["a", "a.b", "a.b:c", S3, f"{S3}.s3"]) == ["a", S3]
