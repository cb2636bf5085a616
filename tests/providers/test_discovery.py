"""What providers learn of each other, and of their settings."""

import pytest

from tradewind.operations.configuration import of_extensions
from tradewind.sdk import policies


def test_a_provider_brings_the_defaults_of_its_settings(monkeypatch):
    from airflow.providers.cncf.kubernetes.kube_client import conf

    assert conf.getint("kubernetes_executor", "tcp_keep_idle") == 120
    monkeypatch.setenv("AIRFLOW__KUBERNETES_EXECUTOR__TCP_KEEP_IDLE", "7")
    assert conf.getint("kubernetes_executor", "tcp_keep_idle") == 7


def test_only_settings_that_no_provider_reads_are_unused(sqlite_home):
    read = "COSMOS__CACHE_DIR DAG_FACTORY__ENABLE_TELEMETRY AWS__SESSION_FACTORY"
    idle = "AWS__SESION_FACTORY AWS_ECS_EXECUTOR__CLUSTER"
    for name in f"{read} KUBERNETES_EXECUTOR__TCP_KEEP_IDLE {idle}".split():
        sqlite_home.env[f"AIRFLOW__{name}"] = "0"
    rows = sqlite_home.rows("config", "list", "--unused")
    assert [f"{row['section']}__{row['key']}".upper() for row in rows] == idle.split()


def test_start_up_warns_that_openlineage_is_not_loaded_only_if_it_is_configured(monkeypatch):
    assert of_extensions() == []
    monkeypatch.setenv("AIRFLOW__OPENLINEAGE__TRANSPORT", '{"type": "console"}')
    (warning,) = of_extensions()
    assert "OpenLineageProviderPlugin is not loaded" in warning


def test_a_hook_finds_its_own_version():
    from airflow.providers.databricks import __version__
    from airflow.providers.databricks.hooks.databricks import DatabricksHook

    assert DatabricksHook().user_agent_value.startswith(f"databricks-airflow/{__version__} ")


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("docker", {"image": "python"}),
        ("kubernetes", {"image": "python"}),
        ("kubernetes_cmd", {"image": "python"}),
        ("pyspark", {}),
        ("snowpark", {}),
    ],
)
def test_providers_add_kinds_of_task(kind, options):
    from airflow.sdk import DAG, task

    def work():
        return 1

    with DAG("d"):
        made = getattr(task, kind)(**options)(work)().operator
    assert (made.task_id, made.operator_name) == ("work", f"@task.{kind}")


def test_a_policy_changes_the_pod_of_an_operator(monkeypatch):
    from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator

    def label(pod):
        pod.metadata.labels["team"] = "etl"

    monkeypatch.setitem(policies.hooks, "pod_mutation_hook", [label])
    monkeypatch.setenv("AIRFLOW_CONN_KUBERNETES_DEFAULT", "kubernetes://")
    operator = KubernetesPodOperator(task_id="t", image="python", namespace="jobs")
    operator.hook._is_in_cluster = False  # or it would look for a cluster
    assert operator.build_pod_request_obj().metadata.labels["team"] == "etl"
