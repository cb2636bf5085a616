"""An installation whose tasks run elsewhere: in homes that have their own files and no database."""

import shutil

from support.home import Home
from support.proxy import Proxy
from support.waiting import wait_for


class Elsewhere(Home):
    """Another machine. Its way to the API server can be cut, and its tasks share the journal."""

    def __init__(self, centre, server, name, *, with_files=True):
        (path := centre.path / name).mkdir()
        super().__init__(path, f"sqlite:///{path}/never-made.db")
        self._centre = centre
        self.network = Proxy(f"http://127.0.0.1:{server.port}")
        own = "TRADEWIND_HOME", "TRADEWIND__DATABASE__SQL_ALCHEMY_CONN"
        self.env = centre.env | {name: self.env[name] for name in own}
        self.env |= {"PROBE_HOME": str(centre.path), "PROBE_PLACE": name}
        self.configure("core", execution_api_server_url=f"{self.network.url}/execution/")
        if with_files:
            self.copy_files()

    def copy_files(self):
        shutil.copytree(self._centre.dags, self.dags, dirs_exist_ok=True)
        if (plugins := self._centre.path / "plugins").exists():
            shutil.copytree(plugins, self.path / "plugins", dirs_exist_ok=True)

    def start_worker(self, *options):
        self.worker = self.start("celery", "worker", "-H", self.path.name, *options)
        return self

    def await_ready(self):
        wait_for(lambda: self.worker.probe("/readyz")[0] == 200, lambda: self.worker.log)
        return self

    def close(self):
        super().close()
        self.network.close()


class Site:
    """A `standalone` with CeleryExecutor, and workers elsewhere."""

    def __init__(self, home, its_broker):
        self.home, self.broker, self._others = home, its_broker, []
        home.configure("core", executor="CeleryExecutor", killed_task_cleanup_time=1)
        home.configure("celery", broker_url=its_broker.url)
        home.configure("api", in_standalone=True)
        self.server = None

    def start(self):
        self.server = self.server or self.home.start()
        return self.server

    def machine(self, name, **options):
        self._others.append(Elsewhere(self.home, self.start(), name, **options))
        return self._others[-1]

    def worker(self, name, *options):
        return self.machine(name).start_worker(*options)

    def workers(self):
        listed = self.home.health()["services"]
        return {each["node"]: each for each in listed if each["name"] == "celery-worker"}

    def why(self, run, task_id):
        """The reasons at every depth, by cause."""
        found, pending = {}, self.home.reasons(run.dag_id, run.run_id, task_id)
        while pending:
            found[pending[0]["cause"]] = pending[0]
            pending += pending.pop(0).get("because", [])
        return found

    def close(self):
        for other in self._others:
            other.close()
