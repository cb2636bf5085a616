"""From a write to the objects in a bucket and back, a turn of the shipper at a time."""

import logging
import os
import shutil
import threading

import pytest
from support.gcs import BUCKET
from support.shipping import TRY, Shipping, stored, write, writer

from tradewind.archive import backlog, choice, reading
from tradewind.archive.stores import StoreError
from tradewind.config import settings
from tradewind.logs import journal
from tradewind.logs.reader import LocalLog

KEY = f"airflow/dag_id=d/run_id={TRY.run_id}/task_id=t/attempt=1.log"


def keys_in(s3):
    return [each["Key"] for each in s3.client.list_objects_v2(Bucket=s3.bucket).get("Contents", ())]


def go_down(s3):
    s3.refuse = lambda _: (503, "SlowDown", "Reduce your request rate.")


def come_back(s3):
    s3.refuse = lambda _: None


def test_a_slow_log_grows_in_one_object_until_that_is_full(bucket):
    shipping, output = Shipping(), writer()
    for data in (b"one\n", b"tw", b"o\n", b"x" * 2**18):
        output.write(data)
        shipping.turn()
        assert stored() == TRY.path.read_bytes()
    assert len(keys_in(bucket)) == 1

    output.write(b"more\n")
    shipping.turn()
    assert stored() == TRY.path.read_bytes()
    assert [key.startswith(f"{KEY}.") for key in keys_in(bucket)] == [True, True]


def test_a_page_of_a_long_log_fetches_only_its_own_bytes(bucket):
    write(content := b"".join(b"line %d\n" % n for n in range(800_000)))
    Shipping().turn()
    bucket.page_size = 2
    log = choice.source().find(TRY)
    bucket.requests.clear()

    assert log.read(log.size - 100, log.size) == content[-100:]
    assert [request.action for request in bucket.requests] == ["GET"]
    assert log.read(2**22 - 50, 2**22 + 50) == content[2**22 - 50 : 2**22 + 50]
    assert log.size == len(content)


def test_attempts_are_ordered_by_their_ids_and_follow_what_airflow_wrote(bucket):
    bucket.put(KEY, body=b"from Airflow\n")
    bucket.put(KEY.replace("attempt=1", "attempt=10"), body=b"another try\n")
    write(b"resumed\n", attempt=10, began=1)  # on a machine whose clock is behind
    write(b"deferred\n", attempt=9, began=2)
    Shipping().turn()
    assert stored() == b"from Airflow\ndeferred\nresumed\n"


def test_what_two_servers_took_is_read_once_and_a_gap_is_named(bucket):
    for offset, data in [(0, b"one\ntwo\n"), (4, b"two\nthree\n"), (20, b"five\n")]:
        shutil.rmtree(settings.LOG_FOLDER.get(), ignore_errors=True)
        write(data, began=1, offset=offset)
        Shipping().turn()
    gap = b"\n(6 bytes have not reached the remote store.)\n"
    assert stored() == b"one\ntwo\nthree\n" + gap + b"five\n"


def test_a_repeated_write_does_not_shorten_its_object(bucket):
    write(b"one\n", began=1)
    write(b"two\n", began=1, offset=4)
    write(b"one\n", began=1)
    Shipping().turn()
    assert stored() == b"one\ntwo\n"


def test_no_entry_is_lost_to_a_shipper_that_takes_the_journal_meanwhile(configure):
    def print_lines(attempt):
        output = writer(attempt)
        for _ in range(2_000):
            output.write(b"x\n")
        output.write(b"")

    threads = [threading.Thread(target=print_lines, args=(n,)) for n in range(2)]
    for thread in threads:
        thread.start()
    seen, is_writing = set(), True
    while is_writing:
        is_writing = any(thread.is_alive() for thread in threads)
        with journal.taken() as entries:
            seen |= {(entry.stream.attempt, entry.offset) for entry in entries}
    assert len(seen) == 4_000


def test_an_outage_is_caught_up_by_the_next_shipper(bucket):
    go_down(bucket)
    shipping, output = Shipping(), writer()
    for n in range(1_000):
        output.write(b"line %d\n" % n)
    condition = shipping.turn()
    assert "SlowDown" in condition["trouble"]
    assert condition["unsent_bytes"] == TRY.path.stat().st_size
    assert sum(each.stat().st_size for each in journal.folder().iterdir()) < 200

    come_back(bucket)
    with (journal.folder() / "journal").open("ab") as file:
        file.write(b'\n[[["d","cut short by a full di')
    output.write(b"later\n")
    assert Shipping().turn()["unsent_bytes"] == 0
    assert stored() == TRY.path.read_bytes()


def test_logs_leave_a_machine_whose_disk_is_full(bucket):
    write(b"one\n")
    (draft := journal.folder() / "backlog.draft").mkdir()  # so that it cannot be written
    assert "Cannot write in" in (shipping := Shipping()).turn()["trouble"]
    assert stored() == b"one\n"
    draft.rmdir()
    assert shipping.turn()["trouble"] is None


def test_past_its_bound_the_backlog_gives_up_the_oldest_and_says_so(bucket, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_WAITING", 2)
    tries = [TRY._replace(try_number=n) for n in (1, 2, 3)]
    for each in tries:
        write(b"x\n", each.try_number, each)
    condition = Shipping().turn()
    assert [stored(each) for each in tries] == [None, b"x\n", b"x\n"]
    assert condition["losses"] == 1
    assert "attempt=1.log, as more than" in condition["last_loss"]


def test_a_log_that_the_store_turns_away_holds_up_no_other(bucket):
    bucket.refuse = lambda r: (403, "AccessDenied", "No.") if "task_id=t/" in r.path else None
    others = [TRY._replace(task_id=f"other{n}") for n in range(3)]
    for attempt, each in enumerate([TRY, *others]):
        write(b"x\n", attempt, each)
    assert "Grant it s3:PutObject" in Shipping().turn()["trouble"]
    assert [stored(each) for each in others] == [b"x\n"] * 3


def test_a_file_that_has_taken_a_logs_place_is_not_shipped_as_that_log(bucket):
    output = writer()
    output.write(b"first\n")
    TRY.path.unlink()
    output.write(b"second\n")
    assert "replaced" in Shipping().turn()["last_loss"]
    assert stored() == b"\n(6 bytes have not reached the remote store.)\nsecond\n"


def test_the_local_file_is_read_unless_the_store_has_more(bucket):
    write(b"one\n")
    Shipping().turn()
    assert isinstance(reading.find(TRY), LocalLog)

    TRY.path.write_bytes(b"o")
    assert reading.find(TRY).read(0, 4) == b"one\n"

    go_down(bucket)
    bucket.requests.clear()
    assert reading.find(TRY).size == 1
    asked = len(bucket.requests)
    assert (reading.find(TRY).size, len(bucket.requests)) == (1, asked)

    TRY.path.unlink()
    with pytest.raises(StoreError, match=r"not on this machine.*SlowDown"):
        reading.find(TRY)


def test_objects_are_encrypted_on_request(bucket, configure):
    configure("logging", encrypt_s3_logs=True)
    write(b"x\n")
    Shipping().turn()
    (key,) = keys_in(bucket)
    assert bucket.client.head_object(Bucket=bucket.bucket, Key=key)["ServerSideEncryption"]


def test_a_local_log_is_deleted_only_when_it_is_quiet_closed_and_stored(bucket, configure):
    configure("logging", delete_local_logs=True)
    older = TRY._replace(task_id="older")
    older.path.parent.mkdir(parents=True)
    older.path.write_bytes(b"from before remote logging\n")
    write(b"x\n", 2, older)
    shipping, output = Shipping(), writer()
    output.write(b"one\n")
    shipping.turn(quiet_for=0)
    output.write(b"")
    shipping.turn()
    assert TRY.path.exists()

    shipping.turn(quiet_for=0)
    assert (TRY.path.exists(), older.path.exists()) == (False, True)

    output.write(b"two\n")
    output.write(b"")
    shipping.turn(quiet_for=0)
    assert (TRY.path.exists(), stored()) == (False, b"one\ntwo\n")


def test_a_deletion_outlasts_an_outage_and_leaves_no_empty_folder(bucket, configure):
    configure("logging", delete_local_logs=True)
    write(b"one\n")
    (shipping := Shipping()).turn()
    go_down(bucket)
    shipping.turn(quiet_for=0)
    assert TRY.path.exists()

    come_back(bucket)
    shipping.turn(quiet_for=0)
    assert list(settings.LOG_FOLDER.get().iterdir()) == []


def test_no_output_is_lost_to_a_folder_that_is_removed_just_as_it_is_made(configure, monkeypatch):
    def open_too_late(*arguments):
        monkeypatch.setattr(os, "open", real)
        TRY.path.parent.rmdir()
        return real(*arguments)

    real = os.open
    monkeypatch.setattr(os, "open", open_too_late)
    write(b"one\n")
    assert TRY.path.read_bytes() == b"one\n"


def test_the_many_objects_of_a_rescheduled_sensor_are_fetched_side_by_side(bucket):
    for poke in range(8):
        write(b"poke %d\n" % poke, poke)
    Shipping().turn()
    pair = threading.Barrier(2, timeout=10)

    def answer_in_pairs(request):
        if request.action == "GET":
            pair.wait()

    bucket.refuse = answer_in_pairs
    assert stored() == TRY.path.read_bytes()


def test_no_session_token_is_logged_at_debug(bucket, monkeypatch, caplog):
    connection = bucket.connection(aws_session_token="marker-token")
    monkeypatch.setenv("AIRFLOW_CONN_AWS_DEFAULT", connection)
    caplog.set_level(logging.NOTSET, "botocore")
    caplog.set_level(logging.DEBUG)
    write(b"one\n")
    Shipping().turn()
    assert [request.token for request in bucket.requests] == ["marker-token"]
    assert [each.name for each in caplog.records if "marker-token" in each.getMessage()] == []


@pytest.fixture
def google(gcs, configure, monkeypatch):
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", gcs.url)
    monkeypatch.setenv("AIRFLOW_CONN_GOOGLE_CLOUD_DEFAULT", gcs.connection())
    configure("logging", remote_base_log_folder=f"gs://{BUCKET}/airflow")
    return gcs


def test_a_last_turn_that_closely_follows_another_still_reaches_google(google):
    shipping, output = Shipping(), writer()
    for data in (b"one\n", b"two\n"):
        output.write(data)
        assert shipping.turn()["unsent_bytes"] == 0
    assert stored() == b"one\ntwo\n"


def test_a_proxys_page_in_the_place_of_a_listing_hides_no_local_log(google, caplog):
    write(b"one\n")
    google.proxys_page = b"<html>Sign in to the network</html>"
    assert reading.find(TRY).size == 4
    assert "listing is not JSON" in caplog.text


def test_google_is_signed_in_to_paged_through_and_waited_for(google):
    for attempt in range(5):
        write(b"attempt %d\n" % attempt, attempt)
    shipping, google.refusal = Shipping(), (403, "logs@example.com may not create objects.")
    assert "may not create objects. Grant the account" in shipping.turn()["trouble"]

    google.refusal = None
    assert shipping.turn()["trouble"] is None
    assert stored() == TRY.path.read_bytes()
    assert [name.startswith(f"{KEY}.") for name in google.objects] == [True] * 5
