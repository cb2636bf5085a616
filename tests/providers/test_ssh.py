import asyncio
import base64
import secrets
import threading
from subprocess import DEVNULL, PIPE

import asyncssh
import pytest

PASSWORD = secrets.token_hex()


class _Door(asyncssh.SSHServer):
    def password_auth_supported(self):
        return True

    def validate_password(self, username, password):
        return password == PASSWORD


async def _run(session):
    shell = await asyncio.create_subprocess_exec(
        "bash", "-c", session.command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
    )
    out, err = await shell.communicate()
    session.stdout.write(out)
    session.stderr.write(err)
    session.exit(shell.returncode)


@pytest.fixture(autouse=True)
def sshd(site):
    async def listen():
        keys = [asyncssh.generate_private_key("ssh-ed25519")]
        options = {"server_host_keys": keys, "process_factory": _run, "encoding": None}
        return await asyncssh.listen("127.0.0.1", 0, server_factory=_Door, **options)

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(listen())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    address = {"host": "127.0.0.1", "port": server.get_port(), "login": "etl", "password": PASSWORD}
    extra = {"no_host_key_check": True, "look_for_keys": False}
    site.connect("box", conn_type="ssh", extra=extra, **address)
    site.home.env["HOME"] = str(site.home.path)  # so that nobody's keys are offered
    yield
    loop.call_soon_threadsafe(server.close)
    loop.call_soon_threadsafe(loop.stop)


def test_a_command_gives_its_output_or_its_status(site):
    reported = site.succeed("""
        from airflow.contrib.operators.ssh_operator import SSHOperator

        with DAG("d", default_args={"ssh_conn_id": "box"}):
            SSHOperator(task_id="skips", command="exit 9", skip_on_exit_code=9)
            report(SSHOperator(task_id="echo", command="echo {{ task.task_id }}").output)
    """)
    assert base64.b64decode(reported) == b"echo\n"
    assert site.run.states["skips"] == "skipped"


def test_a_remote_job_is_awaited_in_the_triggerer(site):
    site.succeed(f"""
        from airflow.providers.ssh.operators.ssh_remote_job import SSHRemoteJobOperator

        with DAG("d"):
            SSHRemoteJobOperator(
                task_id="job", ssh_conn_id="box", command="echo $((6 * 7))-done", poll_interval=1,
                remote_base_dir="{site.home.path}/jobs",
            )
    """)
    assert site.deferrals() >= 1
    assert "42-done" in site.run.log("job")
