"""HTTP calls against servers on this machine that hang in each phase."""

import http.client
import socket
import ssl
import subprocess
import sys
import textwrap
import threading
import time
import urllib.error
import urllib.request
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest
import requests
import urllib3

from tradewind.protocol.handoff import NetworkTimeouts
from tradewind.sdk import network, tracebacks

UPLOAD = bytes(24 * 2**20)  # more than the kernel's buffers hold
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
REPLIES = {
    "headers": b"",
    "body": b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf",
    "chunk": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n",
    "never": OK,
}


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "both.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    names = "subjectAltName=IP:127.0.0.1"
    made = subprocess.check_output(
        [*command.split(), names, "-keyout", "-"], stderr=subprocess.DEVNULL
    )
    path.write_bytes(made)
    return str(path)


@pytest.fixture
def hangs_in(certificate, monkeypatch):
    """Gives the URL of a new server."""
    monkeypatch.setenv("no_proxy", "*")
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
        monkeypatch.setenv(name, certificate)

    def answer(listener, phase):
        with suppress(OSError):
            peer = listener.accept()[0]
            if phase.startswith("tls "):
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(certificate)
                peer = context.wrap_socket(peer, server_side=True)
            with peer:
                if phase == "slow upload":
                    for _ in range(24):
                        peer.recv(2**20, socket.MSG_WAITALL)
                        time.sleep(0.08)
                while peer.recv(2**16):
                    peer.sendall(REPLIES.get(phase.removeprefix("tls "), OK))

    def start(phase):
        listener = held.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0))
        if phase == "connect":  # with its queue full, the kernel ignores the next caller
            held.enter_context(socket.create_connection(listener.getsockname()))
        elif phase not in ("handshake", "upload"):
            threading.Thread(target=answer, args=(listener, phase), daemon=True).start()
        scheme = "https" if phase == "handshake" or phase.startswith("tls ") else "http"
        return f"{scheme}://127.0.0.1:{listener.getsockname()[1]}/"

    with ExitStack() as held:
        yield start


@pytest.fixture
def limits(monkeypatch):
    def configure(**values):
        for key, value in values.items():
            monkeypatch.setenv(f"TRADEWIND__NETWORK__{key.upper()}", str(value))

    with network.limit_task(NetworkTimeouts()):
        yield configure


def by_requests(url, body=None, **options):
    return requests.post(url, data=body, **options).content


def by_urllib3(url, body=None, **options):
    return urllib3.PoolManager(retries=False).request("POST", url, body=body, **options).data


def by_urllib(url, body=None, **options):
    return urllib.request.build_opener().open(url, body, **options).read()


def by_http_client(url, body=None, **options):
    kind = http.client.HTTPSConnection if url.startswith("https") else http.client.HTTPConnection
    connection = kind(urlsplit(url).netloc, **options)
    connection.request("POST", "/", body)
    return connection.getresponse().read()


CLIENTS = [by_requests, by_urllib3, by_urllib, by_http_client]


def failure(client, *args, **options):
    with pytest.raises((OSError, urllib3.exceptions.HTTPError)) as raised:
        client(*args, **options)
    return raised.value


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    "phase", ["connect", "handshake", "upload", "headers", "body", "chunk", "tls body"]
)
def test_a_hang_ends_in_the_usual_error_which_names_the_setting(limits, hangs_in, client, phase):
    key = "connect_timeout" if phase in ("connect", "handshake") else "read_timeout"
    limits(**{"connect_timeout": 600, "read_timeout": 600, key: 0.1})
    body = UPLOAD if phase == "upload" else None

    error = failure(client, hangs_in(phase), body)

    assert f"0.1 s, set by [network] {key}" in tracebacks.summary(error)
    if phase != "tls body":  # whose handshake might not fit into so short a time
        usual = failure(client, hangs_in(phase), body, timeout=0.1)
        assert type(error) is type(usual)
        assert "[network]" not in str(usual)


def test_an_upload_may_take_any_time_while_it_moves(limits, hangs_in):
    limits(connect_timeout=1, read_timeout=1.5)
    assert by_requests(hangs_in("slow upload"), UPLOAD) == b"ok"


@pytest.fixture
def waits(monkeypatch):
    """The timeout and the keep-alive of each socket from which a response is read."""
    seen, begin = [], http.client.HTTPResponse.begin

    def watched(response):
        sock = response.fp.raw._sock
        is_on = sock.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        idle = is_on and sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE)
        seen.append((sock.gettimeout(), idle))
        begin(response)

    monkeypatch.setattr(http.client.HTTPResponse, "begin", watched)
    return seen


@pytest.mark.parametrize("client", CLIENTS)
def test_what_the_caller_says_wins(limits, hangs_in, waits, client):
    client(hangs_in("tls never"))
    client(hangs_in("never"), timeout=900)
    client(hangs_in("never"), timeout=None)
    socket.setdefaulttimeout(700)
    try:
        client(hangs_in("never"))
    finally:
        socket.setdefaulttimeout(None)
    limits(connect_timeout=0, read_timeout=0, tcp_keepalive=0)
    client(hangs_in("never"))

    of_none = 120 if client is by_requests else None
    assert waits == [(120, 60), (900, 60), (of_none, 60), (700, 60), (None, 0)]


def test_half_a_timeout_keeps_that_half(limits, hangs_in, waits):
    by_requests(hangs_in("never"), timeout=(30, None))
    by_urllib3(hangs_in("never"), timeout=urllib3.Timeout(connect=30))
    by_urllib3(hangs_in("never"), timeout=urllib3.Timeout(read=900))
    by_urllib3(hangs_in("never"), timeout=urllib3.Timeout(total=9000))
    # As boto3 does it: on the pool, and not on the call.
    urllib3.PoolManager(timeout=urllib3.Timeout(connect=60, read=60)).request(
        "GET", hangs_in("never")
    )
    assert [wait and round(wait, -1) for wait, _ in waits] == [None, 120, 900, 9000, 60]


def test_a_connection_that_is_used_again_takes_each_calls_timeout(limits, hangs_in, waits):
    url = hangs_in("never")  # which accepts only one
    with requests.Session() as session:
        for timeout in (None, 900, None):
            session.get(url, timeout=timeout)
    assert [wait for wait, _ in waits] == [120, 900, 120]


def test_a_task_has_its_own_timeouts_and_leaves_none_behind(bench, hangs_in, waits):
    source = f"""
        import requests
        from tradewind import DAG, task

        def get(url):
            requests.get(url)

        def alarm(context):
            get({hangs_in("never")!r})

        with DAG("d", default_args={{"network_read_timeout": 0.1}}):
            task(get, task_id="hangs")({hangs_in("headers")!r})
            task(get, task_id="off", network_read_timeout=0)({hangs_in("never")!r})
            own = task(get, task_id="own", network_read_timeout=900, on_success_callback=alarm)
            own({hangs_in("never")!r})
    """
    dag = bench.load(source).dags["d"]
    before = network.limits.in_force()

    error = bench.run(dag, "hangs").error
    bench.value(dag, "off")
    assert bench.conclude(dag, "own").callbacks() is None

    assert error.startswith("ReadTimeout: ")
    assert "the task's network_read_timeout, in place of [network] read_timeout" in error
    assert [wait for wait, _ in waits] == [0.1, None, 900, 900]
    assert network.limits.in_force() is before


@pytest.mark.parametrize(
    "argument", ["network_read_timeout=-1", "task_stall_timeout='5m'", "kill_on_stall='no'"]
)
def test_a_bad_limit_is_an_import_error(bench, argument):
    (problem,) = bench.load(f"""
        from tradewind import DAG, task
        with DAG("d"):
            task(print, {argument})()
    """).problems
    assert f"{argument.partition('=')[0]} of task 'print' must be" in problem.summary()


MONKEYPATCHES = {
    "Session.request": """
        original = requests.Session.request
        def request(self, *args, **kwargs):
            kwargs.setdefault("timeout", 0.1)
            return original(self, *args, **kwargs)
        requests.Session.request = request
    """,
    "HTTPAdapter.send": """
        original = requests.adapters.HTTPAdapter.send
        def send(self, request, timeout=None, **kwargs):
            return original(self, request, timeout=timeout or 0.1, **kwargs)
        requests.adapters.HTTPAdapter.send = send
    """,
    "Timeout": """
        original = urllib3.Timeout.__init__
        def init(self, total=None, connect=None, read=None):
            original(self, total, connect or 0.1, read or 0.1)
        urllib3.Timeout.__init__ = init
    """,
}
OURS = "from tradewind.sdk import network; network.limit_process()"


def output_of(*parts):
    program = "\n".join(map(textwrap.dedent, parts))
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    return done.stdout + done.stderr


@pytest.mark.parametrize("ours_first", [True, False])
@pytest.mark.parametrize("target", MONKEYPATCHES)
def test_a_users_monkeypatch_wins_in_either_order(hangs_in, target, ours_first):
    theirs = "import requests, urllib3\n" + textwrap.dedent(MONKEYPATCHES[target])
    order = (OURS, theirs) if ours_first else (theirs, OURS)
    assert output_of(*order, f"requests.get({hangs_in('headers')!r})").endswith(
        "(read timeout=0.1)\n"
    )


def test_nothing_is_imported_to_be_patched():
    program = """
        import sys
        from tradewind.worker import attempt_process
        attempt_process.prepare()
        print({"http.client", "psutil", "requests", "urllib3"} & sys.modules.keys())
        import requests.adapters as late
        print(type(late.__loader__).__name__, hasattr(late.HTTPAdapter.send, "__wrapped__"))
    """
    assert output_of(program) == "set()\nSourceFileLoader True\n"
