import pytest
from hypothesis import given
from hypothesis import strategies as st

from tradewind.model.secrets import MaskedStream, Secrets, known
from tradewind.sdk.masking import mask_secret, redact


@pytest.fixture(autouse=True)
def nothing_known(monkeypatch):
    monkeypatch.setattr(known, "_spellings", {})


def knowing(*texts):
    (secrets := Secrets()).add(texts)
    return secrets


@given(st.lists(st.text("abé", min_size=2, max_size=5)), st.text("abé\n"), st.integers(1, 7))
def test_output_is_masked_alike_wherever_it_is_split(texts, output, size):
    secrets, written, data = knowing(*texts), [], output.encode()
    stream = MaskedStream(secrets, written.append)
    for start in range(0, len(data), size):
        stream.write(data[start : start + size])
    stream.write(b"")

    assert b"".join(written).decode() == secrets.hide(output)
    assert not any(text in secrets.hide(output) for text in texts)


def test_only_what_may_begin_a_secret_is_held_back():
    written = []
    MaskedStream(knowing("hunter2"), written.append).write(b"50% done, hun")
    assert written == [b"50% done, "]


def test_overlapping_secrets_and_the_lines_of_a_key_leave_nothing():
    secrets = knowing("abcdef", "defghi", "first line of key\nsecond line of key")
    assert secrets.hide("<abcdefghi> INFO second line of key") == "<***> INFO ***"


def test_redact_copies_and_goes_by_names_too():
    mask_secret("hunter2")
    value = {"a": ["is hunter2", 1], "X-Api-Key": {"b": "any"}}
    assert redact(value) == {"a": ["is ***", 1], "X-Api-Key": {"b": "***"}}
    assert value["a"][0] == "is hunter2"


@pytest.mark.parametrize(
    ("setting", "text", "shown"),
    [
        ("CORE__PARALLELISM", "1", "1234 12345 *** plain PLAIN"),
        ("CORE__SENSITIVE_VAR_CONN_NAMES", "iban, Card", "1234 *** *** plain PLAIN"),
        ("CORE__HIDE_SENSITIVE_VAR_CONN_FIELDS", "False", "1234 12345 abcde plain PLAIN"),
        ("LOGGING__MIN_LENGTH_MASKED_SECRET", "4", "*** ***5 *** plain PLAIN"),
    ],
)
def test_the_settings_say_what_is_secret(monkeypatch, setting, text, shown):
    monkeypatch.setenv(f"AIRFLOW__{setting}", text)
    mask_secret("1234")
    mask_secret({"card_number": "12345", "token": "abcde", "note": "plain"})
    assert redact("1234 12345 abcde plain PLAIN") == shown


def test_an_adapter_adds_spellings(monkeypatch):
    monkeypatch.setenv("AIRFLOW__LOGGING__SECRET_MASK_ADAPTER", "builtins.str.upper")
    mask_secret("hunter2")
    assert redact("hunter2 HUNTER2") == "*** ***"
