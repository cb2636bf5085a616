"""What the chart makes of its values, and whether the product knows all that it says."""

import json
import tomllib

import pytest
import yaml
from cluster.chart import CELERY, CHART, EVERYTHING, KUBERNETES, LOCAL, OPENSHIFT, Rendered, helm
from deployment import product

from tradewind.config.setting import DECLARED

SERVERS = ["api-server", "scheduler", "dag-processor", "triggerer"]
BUNDLES = "dag_bundle_config_list"


@pytest.fixture(scope="module")
def everything():
    return Rendered(EVERYTHING)


def refusal(values):
    done = helm("template", CHART, values=values)
    assert done.returncode == 1
    return done.stderr


def test_it_passes_helms_lint_and_has_the_products_version():
    done = helm("lint", "--strict", CHART, values=EVERYTHING)
    assert done.returncode == 0, done.stdout
    project = tomllib.loads((product.ROOT / "pyproject.toml").read_text())["project"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["version"] == project["version"]


def test_by_default_it_has_two_of_what_matters_and_a_budget_for_each():
    rendered = Rendered(CELERY)
    replicas = {
        d["metadata"]["name"]: d["spec"]["replicas"] for d in rendered.of_kind("Deployment")
    }
    doubled = {"bank-api-server", "bank-scheduler", "bank-worker-default"}
    assert replicas == dict.fromkeys(doubled, 2) | {"bank-dag-processor": 1, "bank-triggerer": 1}
    assert {each["metadata"]["name"] for each in rendered.of_kind("PodDisruptionBudget")} == doubled


def test_each_selector_finds_its_own_pods_and_no_others(everything):
    for each in everything.objects:
        if selector := each.get("spec", {}).get("selector"):
            wanted = selector.get("matchLabels", selector).items()
            found = [name for name, pod in everything.pods.items() if wanted <= pod.labels.items()]
            assert found == [each["metadata"]["name"].removeprefix("bank-")]


def test_its_commands_flags_and_settings_exist(everything):
    for name, pod in everything.pods.items():
        product.check_settings(pod.env)
        if name != "task":
            flags = product.parse_command(pod.container["args"])
            ports = [each["containerPort"] for each in pod.container.get("ports", ())]
            assert ports == ([] if name == "migration" else [flags["port"]])


def test_each_pod_gets_only_the_secrets_that_it_needs(everything):
    of_servers = {"database", "fernet", "mail"}
    assert {name: pod.secrets for name, pod in everything.pods.items()} == {
        "api-server": of_servers | {"tls"},
        "scheduler": of_servers | {"broker"},
        "dag-processor": of_servers,
        "triggerer": of_servers,
        "migration": of_servers,
        "worker-light": {"broker"},
        "worker-spark": {"broker"},
        "task": set(),
    }
    for name in ("worker-light", "worker-spark", "task"):
        assert not everything.pods[name].env.keys() & {product.DATABASE, product.FERNET_KEY}


def test_volumes_are_where_the_image_and_the_settings_look(everything):
    for name, pod in everything.pods.items():
        env = product.IMAGE_ENV | pod.env
        assert "emptyDir" in pod.mounts[env["TRADEWIND_HOME"]]
        assert (env["TRADEWIND__CORE__DAGS_FOLDER"] in pod.mounts) == (name != "migration")
        logs = pod.mounts.get(env.get(product.LOG_FOLDER), {}).get("persistentVolumeClaim")
        assert logs == ({"claimName": "bank-logs"} if name in SERVERS else None)
    scheduler = everything.pods["scheduler"]
    folder, _, file = scheduler.env["TRADEWIND__KUBERNETES_EXECUTOR__POD_TEMPLATE_FILE"].rpartition(
        "/"
    )
    (template,) = everything.of_kind("ConfigMap")
    assert scheduler.mounts[folder]["configMap"]["name"] == template["metadata"]["name"]
    assert file in template["data"]


def test_a_group_of_workers_has_its_own_queues_and_adds_to_what_every_pod_has(everything):
    spark, light = everything.pods["worker-spark"], everything.pods["worker-light"]
    assert spark.container["args"][-4:] == ["--queues", "spark,ingest", "--concurrency", "4"]
    assert spark.container["image"] == "registry.example/tradewind-spark:1"
    assert spark.container["resources"].keys() == {"requests", "limits"}
    assert spark.env.keys() - light.env.keys() == {"SPARK_HOME"}
    assert "SSL_CERT_FILE" in spark.env
    assert [pod.spec["nodeSelector"]["pool"] for pod in (spark, light)] == ["gateway", "general"]


def test_a_stop_leaves_time_for_the_drain_and_the_reports_but_a_hang_gets_no_drain(everything):
    to_stop = product.TIME_TO_STOP + 60  # as these values raise killed_task_cleanup_time
    for name, drain in {"scheduler": 600, "worker-light": 3600, "worker-spark": 14400}.items():
        pod = everything.pods[name]
        assert pod.env[product.DRAIN_TIME] == str(drain)
        assert pod.spec["terminationGracePeriodSeconds"] > drain + to_stop
        liveness = pod.container["livenessProbe"]
        assert liveness["terminationGracePeriodSeconds"] < drain
        assert liveness["periodSeconds"] * (liveness["failureThreshold"] - 1) >= 60


def test_zero_is_not_taken_for_the_default():
    rendered = Rendered(CELERY | {"workers": [{"name": "idle", "replicas": 0, "drainSeconds": 0}]})
    assert rendered.pods["worker-idle"].env[product.DRAIN_TIME] == "0"
    assert 0 in [each["spec"]["replicas"] for each in rendered.of_kind("Deployment")]


def test_with_a_certificate_workers_and_probes_use_https(everything):
    url = everything.pods["task"].env["TRADEWIND__CORE__EXECUTION_API_SERVER_URL"]
    assert url == "https://bank-api-server.data.svc:8080/execution/"
    for probe in ("livenessProbe", "readinessProbe"):
        assert everything.pods["api-server"].container[probe]["httpGet"]["scheme"] == "HTTPS"


def test_settings_arrive_as_they_were_written():
    mapping = {"a&b": ["Viewer", "finance"]}
    core = {"max_xcom_bytes": 67108864, "check_slas": False, "task_stop_grace": 0.5}
    settings = {
        "core": core | {"execution_api_server_url": "https://bank.example/execution/"},
        "oidc": {"role_mapping": mapping, "client_secret_cmd": "cat $(X)"},
    }
    env = Rendered(LOCAL | {"settings": settings}).pods["api-server"].env
    assert [env[f"TRADEWIND__CORE__{key.upper()}"] for key in core] == ["67108864", "false", "0.5"]
    assert env["TRADEWIND__CORE__EXECUTION_API_SERVER_URL"] == "https://bank.example/execution/"
    assert json.loads(env["TRADEWIND__OIDC__ROLE_MAPPING"]) == mapping
    assert env["TRADEWIND__OIDC__CLIENT_SECRET_CMD"] == "cat $$(X)"  # which Kubernetes unescapes


def test_a_new_pod_template_restarts_the_schedulers():
    changed = KUBERNETES | {"taskPod": {"image": "registry.example/tradewind:2"}}
    old, new = (Rendered(each).pods["scheduler"].manifest for each in (KUBERNETES, changed))
    assert old != new


def test_the_cluster_may_choose_the_user_and_the_user_the_claim():
    rendered = Rendered(OPENSHIFT)
    spec = rendered.pods["scheduler"].spec
    assert not spec["securityContext"].keys() & {"runAsUser", "runAsGroup", "fsGroup"}
    assert {"name": "logs", "persistentVolumeClaim": {"claimName": "logs"}} in spec["volumes"]
    assert rendered.of_kind("PersistentVolumeClaim") == []


def test_remote_logs_need_no_shared_volume():
    logging = {"remote_logging": True, "remote_base_log_folder": "s3://logs"}
    rendered = Rendered(CELERY | {"logs": {"shared": False}, "settings": {"logging": logging}})
    for pod in map(rendered.pods.get, SERVERS):
        assert "emptyDir" in pod.mounts[pod.env[product.LOG_FOLDER]]
    assert rendered.of_kind("PersistentVolumeClaim") == []


def test_a_tasks_pod_has_time_to_drain(everything):
    pod = everything.pods["task"]
    assert pod.spec["terminationGracePeriodSeconds"] > int(pod.env[product.DRAIN_TIME]) == 3600


def test_no_secret_setting_can_be_given_in_clear():
    # A backend's arguments and the list of bundles are mostly paths, and workers need them.
    needed = "kwargs", BUNDLES
    names = [name for name, s in DECLARED.items() if s.secret and not name[1].endswith(needed)]
    assert ("core", "fernet_key") in names
    for section, key in names:
        assert "Use `secrets." in refusal(CELERY | {"settings": {section: {key: "x"}}})


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"secrets": CELERY["secrets"]}, "missing property 'image'"),
        ({"image": "x"}, "'database', 'fernetKey'"),
        (CELERY | {"sheduler": {}}, "'sheduler' not allowed"),
        (CELERY | {"workers": [{"name": "a", "queue": "b"}]}, "'queue' not allowed"),
        (CELERY | {"workers": [{"name": "a"}, {"name": "a"}]}, "Two groups"),
        (CELERY | {"executors": ["DaskExecutor"]}, "must be one of"),
        (CELERY | {"securityContext": {"runAsUser": 0}}, "runAsUser"),
        (CELERY | {"dags": {"subPath": "live"}}, "'volume' required"),
        (CELERY | {"logs": {"existingClaim": "logs", "size": "1Gi"}}, "no effect"),
        (CELERY | {"logs": {"shared": False, "size": "1Gi"}}, "there is no claim"),
        (CELERY | {"logs": {"shared": False}}, "remote_logging"),
        (CELERY | {"settings": {"opensearch": {"password": "x"}}}, "secrets.settings"),
        (CELERY | {"taskPod": {"image": "x"}}, "without KubernetesExecutor"),
        (LOCAL | {"workers": [{"name": "a"}]}, "without CeleryExecutor"),
        (LOCAL | {"executors": ["CeleryExecutor"]}, "needs a broker"),
        (KUBERNETES | {"pod": {"serviceAccountName": "all"}}, "right to make pods"),
        (CELERY | {"settings": {"core": {"executor": "LocalExecutor"}}}, "set twice"),
        (CELERY | {"settings": {"core": {"worker_drain_time": 9}}}, "drainSeconds"),
        (CELERY | {"settings": {"core": {"fernet_key_cmd": "x"}}}, "secrets.fernetKey"),
        (CELERY | {"settings": {"api": {"port": 80}}}, "ports"),
        (CELERY | {"settings": {"secrets": {"backend_kwargs": {"token": "x"}}}}, "valueFrom"),
        (CELERY | {"settings": {"secrets": {"backend_kwargs": '{"token": "x"}'}}}, "valueFrom"),
        (CELERY | {"settings": {"dag_processor": {BUNDLES: ["https://u:p@git/r"]}}}, "valueFrom"),
        (CELERY | {"pod": {"env": [{"name": product.DATABASE, "value": "x"}]}}, "set twice"),
        (CELERY | {"pod": {"labels": {"app.kubernetes.io/name": "x"}}}, "finds its pods"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_slip_is_refused_by_name(values, words):
    assert words in refusal(values)
