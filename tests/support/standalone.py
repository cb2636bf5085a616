"""A running `tradewind standalone`, or a service that is run alone."""

import json
import os
import re
import signal
from contextlib import suppress
from http.client import HTTPConnection

import psutil
from support.command import start_command
from support.waiting import is_alive, wait_for


class Standalone:
    def __init__(self, home, log, *command):
        self._log = log
        log.write_text("")
        self.process = start_command([*command, "--port", "0"], home.env, log, log)
        self.port = int(self.await_line(r"https?://127\.0\.0\.1:(\d+)")[1])

    @property
    def log(self):
        return self._log.read_text()

    def await_line(self, pattern):
        def found():
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.log)
            assert match or not has_ended, self.log
            return match

        return wait_for(found, lambda: self.log)

    def probe(self, path):
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request("GET", path)
        with connection.getresponse() as response:
            return response.status, json.load(response)

    def services(self, path="/livez"):
        return {service["name"]: service for service in self.probe(path)[1]["services"]}

    def pid_of(self, name):
        return wait_for(lambda: self.services()[name]["pid"])

    def kill(self, name):
        os.kill(pid := self.pid_of(name), signal.SIGKILL)
        wait_for(lambda: self.services()[name]["pid"] != pid)

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self, number=signal.SIGTERM):
        family = self.descendants()
        self.process.send_signal(number)
        status = self.process.wait()
        wait_for(lambda: not any(is_alive(process.pid) for process in family))
        return status

    def close(self):
        if self.process.poll() is None:
            for process in [psutil.Process(self.process.pid), *self.descendants()]:
                with suppress(psutil.Error):
                    process.kill()
            self.process.wait()
        print(self.log)  # shown if the test has failed
