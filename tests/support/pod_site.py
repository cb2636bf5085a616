"""An installation with KubernetesExecutor, whose account has only the rights of the chart's."""

import os
from pathlib import Path

import pytest
from support.command import COMMAND
from support.kubelet import Kubelet
from support.proxy import Proxy
from support.waiting import wait_for

RBAC = "rbac.authorization.k8s.io"
ACCOUNT = "scheduler"
_NAMED = {"name": ACCOUNT}
TEMPLATE = """\
apiVersion: v1
kind: Pod
metadata:
  name: placeholder
  labels: {team: lake}
spec:
  containers:
    - name: base
      image: tradewind
      resources:
        requests: {cpu: 1}
      env:
        - {name: REGION, value: émea}
        - {name: TRADEWIND__CORE__WORKER_DRAIN_TIME, value: "0"}
"""


class PodSite:
    """Its way to the cluster can be cut. Pods see the DAG folder, and no database."""

    def __init__(self, home, namespace):
        self.home, self.namespace, self.api = home, namespace, namespace.api
        self.network, self.template = Proxy(self.api.url), home.path / "pod.yaml"
        self.template.write_text(TEMPLATE, encoding="utf-8-sig", newline="\r\n")
        namespace.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": _NAMED})
        kubeconfig = namespace.kubeconfig(ACCOUNT)
        kubeconfig.write_text(kubeconfig.read_text().replace(self.api.url, self.network.url))
        home.configure("core", executor="KubernetesExecutor", killed_task_cleanup_time=1)
        self.configure(
            in_cluster=False,
            config_file=kubeconfig,
            namespace=namespace.name,
            pod_template_file=self.template,
        )
        self._image_env = {
            "PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.defpath}",
            "PROBE_HOME": str(home.path),
            "TRADEWIND__CORE__DAGS_FOLDER": str(home.dags),
            "TRADEWIND__CORE__KILLED_TASK_CLEANUP_TIME": "1",
            "TRADEWIND__CORE__TASK_STOP_GRACE": "1",
        }
        self._kubelets = []
        self.kubelet = self.add_node(namespace)

    def configure(self, **settings):
        self.home.configure("kubernetes_executor", **settings)

    def set_in_pods(self, section, key, value):
        self._image_env[f"TRADEWIND__{section}__{key}".upper()] = str(value)

    def add_node(self, namespace):
        self._kubelets.append(Kubelet(namespace, self.home.path / namespace.name, self._image_env))
        return self._kubelets[-1]

    def grant(self, namespace=None):
        namespace, kind = namespace or self.namespace, {"apiVersion": f"{RBAC}/v1"}
        verbs = ["create", "list", "watch", "delete"]
        rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": verbs}]
        namespace.create(kind | {"kind": "Role", "metadata": _NAMED, "rules": rules})
        binding = {
            "roleRef": {"apiGroup": RBAC, "kind": "Role", **_NAMED},
            "subjects": [{"kind": "ServiceAccount", "namespace": self.namespace.name, **_NAMED}],
        }
        namespace.create(kind | {"kind": "RoleBinding", "metadata": _NAMED} | binding)

    def start(self, *, with_rights=True):
        if with_rights:
            self.grant()
        self.home.call("db", "migrate")
        port = self.home.start("api-server").port
        self.home.configure("core", execution_api_server_url=f"http://127.0.0.1:{port}/execution/")
        self.home.configure("scheduler", standalone_dag_processor=False)
        self.scheduler = self.home.start("scheduler")

    def pods(self, task_id=None):
        pods = self.namespace.list("Pod")
        return [p for p in pods if task_id in (None, p["metadata"]["labels"].get("task_id"))]

    def path_of(self, pod):
        return f"{self.namespace.path('Pod')}/{pod['metadata']['name']}"

    def why(self, run, task_id):
        """The texts of the reasons at every depth, by cause."""
        found, pending = {}, self.home.reasons(run.dag_id, run.run_id, task_id)
        while pending:
            found[pending[0]["cause"]] = pending[0]["text"]
            pending += pending.pop(0).get("because", [])
        return found

    def await_reason(self, run, task_id, cause, words):
        def said():
            text = self.why(run, task_id).get(cause, "")
            return words in text and text

        return wait_for(said, lambda: self.why(run, task_id))

    def await_problem(self, words):
        wait_for(lambda: words in " ".join(self.home.health()["problems"]), self.home.health)

    def close(self):
        for kubelet in self._kubelets:
            kubelet.close()
        self.network.close()


@pytest.fixture
def site(home, namespace):
    yield (made := PodSite(home, namespace))
    made.close()
