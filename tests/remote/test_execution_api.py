"""What the token of an attempt opens, and for how long; and what a refused worker is told."""

from importlib.metadata import version

import httpx
import msgspec
import pytest
from support.waiting import wait_for

from tradewind.model.report import Report
from tradewind.processes.framing import encode
from tradewind.protocol import passes
from tradewind.protocol.exchange import EXCHANGE, REQUESTS, Call, Claim, News, Reply
from tradewind.protocol.launch import Result
from tradewind.protocol.requests import GetVariable
from tradewind.store.database import Unavailable
from tradewind.worker.remote.link import Link


def test_a_token_speaks_for_one_attempt_and_ends_with_it(site):
    home = site.home
    home.write("""
    with DAG("d"):
        for name in "ab":
            task(lambda name: hold(name), task_id=name)(name)
    """)
    machine = site.worker("plain")
    home.call("variables", "set", "region", "emea")
    run = home.trigger()
    home.await_note("a"), home.await_note("b")
    a, b = sorted(run.attempts(), key=lambda attempt: attempt.task_id)
    (saved,) = machine.path.rglob(f"{a.id}.claim")
    ticket, token = msgspec.msgpack.decode(saved.read_bytes())[0].values()

    def post(path, bearer, content):
        url = f"http://127.0.0.1:{site.server.port}/execution/{path}"
        return httpx.post(url, content=content, headers={"Authorization": f"Bearer {bearer}"})

    def exchange(**parts):
        call = Call(worker="0" * 32, patience=60, **parts)
        return msgspec.msgpack.decode(post(EXCHANGE, token, encode(call)).content, type=Reply)

    question = encode(GetVariable(key="region"))
    assert b"emea" in post(REQUESTS, token, question).content
    assert token.partition(".")[2] not in str(home.sql("SELECT * FROM tw_handover"))
    for_b = f"{b.id}.{token.partition('.')[2]}"
    assert [post(REQUESTS, each, question).status_code for each in (ticket, for_b, "x")] == [
        410,
        410,
        401,
    ]
    assert post(EXCHANGE, ticket, bytes(2**15)).status_code == 410
    assert post(EXCHANGE, token, b"\xc1").status_code == 400

    forged = News(for_b, log=b"forged\n", result=Result(Report.failure("forged")))
    reply = exchange(claims=[Claim(ticket, passes.new(a.id))], news=[forged])
    assert (reply.launches, reply.gone) == ([], sorted([a.id, b.id]))

    home.open("a")
    wait_for(lambda: post(REQUESTS, token, question).status_code == 410)
    home.open("b")
    assert run.await_end() == "success"
    assert "forged" not in run.log("b")


def test_a_worker_whose_call_cannot_be_read_is_told_both_releases_and_the_cure(
    sqlite_home, monkeypatch
):
    sqlite_home.call("db", "migrate")
    url = f"http://127.0.0.1:{sqlite_home.start('api-server').port}"

    def refusal(path):
        monkeypatch.setenv("TRADEWIND__CORE__EXECUTION_API_SERVER_URL", url + path)
        with pytest.raises(Unavailable) as refused:
            Link().post(EXCHANGE, passes.new(0), {"worker": ["of a later shape"]}, Reply)
        return str(refused.value)

    said, release = refusal("/execution/"), version("tradewind")
    assert f"Tradewind {release} cannot read this call from tradewind/{release}: Expected" in said
    assert said.endswith("Upgrade the API servers to the workers' release, or a later one")
    assert refusal("/api/v2/").endswith("leads to its /execution/")
