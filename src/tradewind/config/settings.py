"""Every setting that Tradewind obeys."""

import dataclasses
from collections.abc import Callable
from typing import Any

from tradewind.config.executors import HYBRID_QUEUE, executors
from tradewind.config.kinds import (
    MOST_DAYS,
    MOST_SECONDS,
    boolean,
    fernet_keys,
    folder,
    header,
    json_object,
    names,
    one_of,
    pattern,
    patterns,
    port,
    seconds,
    template,
    web_address,
    whole,
    words,
)
from tradewind.config.setting import Setting, T
from tradewind.model.routing import DEFAULT_QUEUE, Routing

# fmt: off

# Places
DAGS_FOLDER = Setting(
    "core", "dags_folder", folder, "{home}/dags",
    "The folder that holds DAG files.")
PLUGINS_FOLDER = Setting(
    "core", "plugins_folder", folder, "{home}/plugins",
    "The folder that holds plugins, and modules for DAG files to import.")
XCOM_BACKEND = Setting(
    "core", "xcom_backend", str, "",
    "The dotted path of a subclass of `BaseXCom`, through which every XCom passes.")
LOG_FOLDER = Setting(
    "logging", "base_log_folder", folder, "{home}/logs",
    "The folder that holds a log for each attempt.",
    formerly=(("core", "base_log_folder"),))
LOGGING_LEVEL = Setting(
    "logging", "logging_level", one_of("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"), "INFO",
    "The least severe messages that tasks and services log.",
    formerly=(("core", "logging_level"),))
DATABASE_URL = Setting(
    "database", "sql_alchemy_conn", str, "sqlite:///{home}/tradewind.db",
    "The database, as a SQLite, PostgreSQL, MariaDB or MySQL URL.",
    formerly=(("core", "sql_alchemy_conn"),), secret=True)
REPLICA_URL = Setting(
    "database", "read_replica_conn", str, "",
    "A replica, from which listings are read. No decision ever is.",
    secret=True)
STATEMENT_TIMEOUT = Setting(
    "database", "statement_timeout", whole(1, 86400), "8",
    "The seconds that a database server may leave a request unanswered.")
RETENTION_DAYS = Setting(
    "database", "retention_days", whole(0, MOST_DAYS), "0",
    "How long after its end a run and its logs are [kept](upkeep.md#retention); 0 for ever.")
AUDIT_RETENTION_DAYS = Setting(
    "database", "audit_retention_days", whole(0, MOST_DAYS), "0",
    "How long an entry of the audit log is kept; 0 for ever.")

# Remote and structured logs
JSON_LOGS = Setting(
    "logging", "json_logs", boolean, "False",
    "Whether services write their own logs as JSON lines, with `json_fields`.")
REMOTE_LOGGING = Setting(
    "logging", "remote_logging", boolean, "False",
    "Whether tasks' logs are shipped to a bucket, an index or stdout: see [logs](logs.md).",
    formerly=(("core", "remote_logging"),))
REMOTE_LOG_FOLDER = Setting(
    "logging", "remote_base_log_folder", str, "",
    "Where they go: `s3://BUCKET/FOLDER` or `gs://BUCKET/FOLDER`. Unset for an index.",
    formerly=(("core", "remote_base_log_folder"),))
REMOTE_LOG_CONN_ID = Setting(
    "logging", "remote_log_conn_id", str, "",
    "The Connection for that bucket, if not `aws_default` or `google_cloud_default`.",
    formerly=(("core", "remote_log_conn_id"),))
DELETE_LOCAL_LOGS = Setting(
    "logging", "delete_local_logs", boolean, "False",
    "Whether a local log is deleted once the remote store has all of it.")
ENCRYPT_S3_LOGS = Setting(
    "logging", "encrypt_s3_logs", boolean, "False",
    "Whether S3 is asked to encrypt each object of a log, with its own keys.",
    formerly=(("core", "encrypt_s3_logs"),))
GOOGLE_KEY_PATH = Setting(
    "logging", "google_key_path", str, "",
    "The key file of a service account for `gs://`, in place of a Connection.")
ELASTIC_HOST = Setting(
    "elasticsearch", "host", str, "",
    "The cluster's URL, which may have a login and a password.",
    formerly=(("elasticsearch", "elasticsearch_host"),), secret=True)
ELASTIC_WRITES = Setting(
    "elasticsearch", "write_to_es", boolean, "False",
    "Whether tasks' lines are written straight to `target_index`.")
ELASTIC_STDOUT = Setting(
    "elasticsearch", "write_stdout", boolean, "False",
    "Whether tasks' lines are written to the services' stdout, for an agent to collect.")
ELASTIC_JSON = Setting(
    "elasticsearch", "json_format", boolean, "False",
    "Whether those on stdout are JSON. It also makes a date in `log_id` one word.")
ELASTIC_FIELDS = Setting(
    "elasticsearch", "json_fields", names, "asctime, filename, lineno, levelname, message",
    "The fields of a log record that a JSON line has.")
ELASTIC_LOG_ID = Setting(
    "elasticsearch", "log_id_template",
    template(
        "dag_id", "task_id", "run_id", "map_index", "try_number", "execution_date", "logical_date",
        "data_interval_start", "data_interval_end"),
    "{dag_id}-{task_id}-{run_id}-{map_index}-{try_number}",
    "The `log_id` by which a try's lines are found.",
    formerly=(("elasticsearch", "elasticsearch_log_id_template"),))
ELASTIC_TARGET = Setting(
    "elasticsearch", "target_index", str, "airflow-logs",
    "The index, or the alias, that is written to.")
ELASTIC_PATTERNS = Setting(
    "elasticsearch", "index_patterns", str, "_all",
    "The indexes from which logs are read, with commas.")
ELASTIC_HOST_FIELD = Setting(
    "elasticsearch", "host_field", str, "host",
    "The field for the name of the machine that ships a line.")
ELASTIC_OFFSET_FIELD = Setting(
    "elasticsearch", "offset_field", str, "offset",
    "The field by which an attempt's lines are ordered.")
ELASTIC_END_MARK = Setting(
    "elasticsearch", "end_of_log_mark", str, "end_of_log",
    "The last line of a log that Airflow has written, which is not shown. Tradewind writes none.")
ELASTIC_SSL = Setting(
    "elasticsearch_configs", "use_ssl", boolean, "False",
    "Whether a `host` that has no scheme is reached by HTTPS.")
ELASTIC_VERIFY = Setting(
    "elasticsearch_configs", "verify_certs", boolean, "True",
    "Whether the cluster's certificate is checked.")
ELASTIC_AUTHORITIES = Setting(
    "elasticsearch_configs", "ca_certs", str, "",
    "A file of the authorities to check it by, in place of the system's.")


def _of_opensearch(setting: Setting[T], **changes: Any) -> Setting[T]:
    section = setting.section.replace("elasticsearch", "opensearch")
    return dataclasses.replace(setting, section=section, formerly=(), **changes)


OPENSEARCH_WRITES = _of_opensearch(ELASTIC_WRITES, key="write_to_os")
OPENSEARCH_HOST = _of_opensearch(ELASTIC_HOST)
OPENSEARCH_STDOUT = _of_opensearch(ELASTIC_STDOUT)
OPENSEARCH_JSON = _of_opensearch(ELASTIC_JSON)
OPENSEARCH_FIELDS = _of_opensearch(ELASTIC_FIELDS)
OPENSEARCH_LOG_ID = _of_opensearch(ELASTIC_LOG_ID)
OPENSEARCH_TARGET = _of_opensearch(ELASTIC_TARGET)
OPENSEARCH_PATTERNS = _of_opensearch(ELASTIC_PATTERNS)
OPENSEARCH_HOST_FIELD = _of_opensearch(ELASTIC_HOST_FIELD)
OPENSEARCH_OFFSET_FIELD = _of_opensearch(ELASTIC_OFFSET_FIELD)
OPENSEARCH_END_MARK = _of_opensearch(ELASTIC_END_MARK)
OPENSEARCH_SSL = _of_opensearch(ELASTIC_SSL)
OPENSEARCH_VERIFY = _of_opensearch(ELASTIC_VERIFY)
OPENSEARCH_AUTHORITIES = _of_opensearch(ELASTIC_AUTHORITIES)
OPENSEARCH_PORT = Setting(
    "opensearch", "port", whole(0, 65535), "0",
    "The port. With 0, it is the one in `host`, or else 9200, whatever the scheme.")
OPENSEARCH_USERNAME = Setting(
    "opensearch", "username", str, "",
    "The login.")
OPENSEARCH_PASSWORD = Setting(
    "opensearch", "password", str, "",
    "Its password.",
    secret=True)

# The API server
API_HOST = Setting(
    "api", "host", str, "127.0.0.1",
    "The address on which the API server and the probes listen.")
API_PORT = Setting(
    "api", "port", whole(0, 65535), "8080",
    "The port of `api-server` and of `standalone`.",
    formerly=(("webserver", "web_server_port"),))
BASE_URL = Setting(
    "api", "base_url", str, "http://localhost:8080",
    "The API server's address as people reach it, for `ti.log_url` and single sign-on.",
    formerly=(("webserver", "base_url"),))
API_IN_STANDALONE = Setting(
    "api", "in_standalone", boolean, "True",
    "Whether `standalone` runs an API server. Without one, its port answers only probes.")
API_WORKERS = Setting(
    "api", "workers", whole(1), "1",
    "The processes that share the API server's port.")
API_CERTIFICATE = Setting(
    "api", "ssl_cert", str, "",
    "A PEM file with the certificate chain. With it, the API server speaks HTTPS.",
    formerly=(("webserver", "web_server_ssl_cert"),))
API_KEY = Setting(
    "api", "ssl_key", str, "",
    "A PEM file with that certificate's key, if the two are not in one file.",
    formerly=(("webserver", "web_server_ssl_key"),))
TRUSTED_PROXIES = Setting(
    "api", "trusted_proxies", words, "",
    "The addresses or networks whose `X-Forwarded-For` and `-Proto` are believed, with commas.")
LARGEST_PAGE = Setting(
    "api", "maximum_page_limit", whole(1), "100",
    "The most items that a page has, whatever its `limit`.")
LARGEST_BODY = Setting(
    "api", "max_body_bytes", whole(1024), str(8 * 2**20),
    "The largest body of a request.")
TEST_CONNECTION = Setting(
    "core", "test_connection", one_of("Disabled", "Enabled", "Hidden"), "Disabled",
    "With `Enabled`, the API tests Connections: the server then calls any host that it is given.")
ACCESS_CONTROL_RESTRICTS = Setting(
    "api", "access_control_restricts", boolean, "True",
    "Whether a DAG's `access_control` shuts out Viewer, User and Op unless it names them.")

# Signing in
SESSION_TIME = Setting(
    "api_auth", "jwt_expiration_time", whole(1, MOST_SECONDS), "86400",
    "The seconds for which a sign-in lasts.")
OIDC_ISSUER = Setting(
    "oidc", "issuer", web_address, "",
    "The OpenID Connect provider. With it, single sign-on is on.")
OIDC_CLIENT_ID = Setting(
    "oidc", "client_id", str, "",
    "Tradewind's id at that provider.")
OIDC_CLIENT_SECRET = Setting(
    "oidc", "client_secret", str, "",
    "Its secret there, unless it is a public client.",
    secret=True)
OIDC_SCOPES = Setting(
    "oidc", "scopes", str, "openid profile email",
    "The scopes to ask for, with spaces.")
OIDC_NAME_CLAIM = Setting(
    "oidc", "username_claim", str, "preferred_username",
    "The claim that holds the user's name.")
OIDC_ROLES_CLAIM = Setting(
    "oidc", "roles_claim", str, "roles",
    "The claim that holds the user's roles or groups. Dots lead into a nested one.")
OIDC_ROLE_MAPPING = Setting(
    "oidc", "role_mapping", json_object, "",
    "A JSON object that gives the role, or roles, for each of those. Unset, they are the roles.")

# Rule sets. Where these are not set, each DAG's rule set decides.
AIRFLOW_RULES = Setting(
    "core", "airflow_rules", one_of("2", "3", ""), "",
    "The rule set of every DAG that does not name its own.")
CREATE_CRON_DATA_INTERVALS = Setting(
    "scheduler", "create_cron_data_intervals", boolean, "False",
    "Whether a cron string is an interval that runs at its end. Unset, the rule set decides.")
CREATE_DELTA_DATA_INTERVALS = Setting(
    "scheduler", "create_delta_data_intervals", boolean, "False",
    "The same for a timedelta or relativedelta.")
CATCHUP_BY_DEFAULT = Setting(
    "scheduler", "catchup_by_default", boolean, "False",
    "Whether a DAG without `catchup` runs the dates it missed. Unset, the rule set decides.")
DEFAULT_TIMEZONE = Setting(
    "core", "default_timezone", str, "utc",
    "The zone of dates that name none: `utc`, `system` or an IANA name.")

# Limits
RUN_ID_PATTERN = Setting(
    "scheduler", "allowed_run_id_pattern", pattern, r"^[A-Za-z0-9_.~:+-]+$",
    "What a run id given to `dags trigger` must match. Run ids end up in shell commands.")
PARALLELISM = Setting(
    "core", "parallelism", whole(0), "32",
    "Tasks that run at once; 0 for no limit.")
DEFAULT_POOL_SLOTS = Setting(
    "core", "default_pool_task_slot_count", whole(-1), "128",
    "The size of `default_pool`, until `pools set` gives it another.",
    formerly=(("core", "non_pooled_task_slot_count"),))
MAX_ACTIVE_TASKS_PER_DAG = Setting(
    "core", "max_active_tasks_per_dag", whole(0), "16",
    "The default of a DAG's `max_active_tasks`.",
    formerly=(("core", "dag_concurrency"),))
MAX_ACTIVE_RUNS_PER_DAG = Setting(
    "core", "max_active_runs_per_dag", whole(0), "16",
    "The default of a DAG's `max_active_runs`.")
MAX_CONSECUTIVE_FAILED_RUNS = Setting(
    "core", "max_consecutive_failed_dag_runs_per_dag", whole(0), "0",
    "The default of a DAG's `max_consecutive_failed_dag_runs`.")
MAX_MAP_LENGTH = Setting(
    "core", "max_map_length", whole(1), "1024",
    "The longest result that a task may be mapped over.")
MAX_XCOM_BYTES = Setting(
    "core", "max_xcom_bytes", whole(1), str(64 * 2**20),
    "The largest XCom, as encoded.")
TASK_DATABASE_ACCESS = Setting(
    "core", "task_database_access", one_of("none", "read", "write"), "read",
    "What DAG code may do through a database session: `none`, `read` or `write`.")
MAX_RENDERED_FIELD = Setting(
    "core", "max_templated_field_length", whole(0), "4096",
    "About how many characters of each rendered field are stored, to be shown.")

# Defaults of DAGs and tasks
PAUSED_AT_CREATION = Setting(
    "core", "dags_are_paused_at_creation", boolean, "True",
    "Whether a new DAG waits for `dags unpause`.")
DEFAULT_TASK_RETRIES = Setting(
    "core", "default_task_retries", whole(0), "0",
    "The default of a task's `retries`.")
CHECK_SLAS = Setting(
    "core", "check_slas", boolean, "True",
    "Whether tasks' `sla` is watched. Deadline alerts always are.")
DEFAULT_TASK_RETRY_DELAY = Setting(
    "core", "default_task_retry_delay", seconds, "300",
    "The default of a task's `retry_delay`.")
MAX_TASK_RETRY_DELAY = Setting(
    "core", "max_task_retry_delay", seconds, "86400",
    "The longest delay that backoff can reach.")
DEFAULT_EXECUTION_TIMEOUT = Setting(
    "core", "default_task_execution_timeout", seconds, "0",
    "The default of a task's `execution_timeout`; 0 for none.")
DEFAULT_DEFERRABLE = Setting(
    "operators", "default_deferrable", boolean, "False",
    "The default of an operator's `deferrable`.")
ALLOW_ILLEGAL_ARGUMENTS = Setting(
    "operators", "allow_illegal_arguments", boolean, "False",
    "Whether an argument that an operator does not know is a warning, not an import error.")
DEFAULT_SENSOR_TIMEOUT = Setting(
    "sensors", "default_timeout", seconds, "604800",
    "The default of a sensor's `timeout`.")

# Secrets
FERNET_KEY = Setting(
    "core", "fernet_key", fernet_keys, "",
    "Keys for Connections and Variables, with commas. The first encrypts. Unset, one is generated.",
    secret=True)
SECRETS_BACKEND = Setting(
    "secrets", "backend", str, "",
    "The dotted path of a class that is asked for Connections and Variables first.")
SECRETS_BACKEND_KWARGS = Setting(
    "secrets", "backend_kwargs", json_object, "",
    "The arguments of that class, as a JSON object.",
    secret=True)
WORKERS_BACKEND = Setting(
    "workers", "secrets_backend", str, "",
    "A class that takes the place of `[secrets] backend`.")
WORKERS_BACKEND_KWARGS = Setting(
    "workers", "secrets_backend_kwargs", json_object, "",
    "The arguments of `secrets_backend`, as a JSON object.",
    secret=True)
HIDE_SENSITIVE_FIELDS = Setting(
    "core", "hide_sensitive_var_conn_fields", boolean, "True",
    "Whether Variables and extras with sensitive names are masked. Passwords always are.",
    formerly=(("admin", "hide_sensitive_variable_fields"),))
SENSITIVE_NAMES = Setting(
    "core", "sensitive_var_conn_names", words, "",
    "More words that make a name sensitive, with commas.",
    formerly=(("admin", "sensitive_variable_fields"),))
SHORTEST_SECRET = Setting(
    "logging", "min_length_masked_secret", whole(0), "5",
    "The length of the shortest secret that is masked.")
MASK_ADAPTER = Setting(
    "logging", "secret_mask_adapter", str, "",
    "The dotted path of a function that gives other spellings of a secret, to be masked too.")

# State stores
STATE_RETENTION_DAYS = Setting(
    "state_store", "default_retention_days", whole(0, MOST_DAYS), "30",
    "How long a value in `task_state_store` is kept, unless it says otherwise; 0 for ever.")
CLEAR_STATE_ON_SUCCESS = Setting(
    "state_store", "clear_on_success", boolean, "False",
    "Whether a task's `task_state_store` is emptied when it succeeds.")
MAX_STATE_BYTES = Setting(
    "state_store", "max_value_storage_bytes", whole(0), "65535",
    "The largest value in a state store, as encoded; 0 for no limit.")

# Parsing
IMPORT_TIMEOUT = Setting(
    "core", "dagbag_import_timeout", seconds, "30",
    "How long importing one DAG file may take; 0 or less for no limit.")
REPARSE_INTERVAL = Setting(
    "dag_processor", "min_file_process_interval", seconds, "30",
    "The least time until a file that has not changed is imported again.",
    formerly=(("scheduler", "min_file_process_interval"),))
PARSING_PROCESSES = Setting(
    "dag_processor", "parsing_processes", whole(1), "2",
    "Files that are parsed at once, not counting those that have taken over a second.",
    formerly=(("scheduler", "parsing_processes"),))
MISSING_FILE_GRACE = Setting(
    "dag_processor", "stale_dag_threshold", seconds, "50",
    "How long the DAGs of a missing file stay listed.",
    formerly=(("scheduler", "stale_dag_threshold"),))
BUNDLES = Setting(
    "dag_processor", "dag_bundle_config_list", str, "",
    "A JSON list of the folders and Git repositories that hold DAG files. Unset, `dags_folder`.",
    secret=True)
BUNDLE_STORAGE = Setting(
    "dag_processor", "dag_bundle_storage_path", folder, "{home}/bundles",
    "Where each machine keeps its checkouts of those repositories.")
BUNDLE_REFRESH = Setting(
    "dag_processor", "refresh_interval", whole(1, MOST_SECONDS), "300",
    "The seconds between fetches of a repository, unless its bundle says otherwise.")
FETCH_TIMEOUT = Setting(
    "dag_processor", "bundle_fetch_timeout", whole(1, MOST_SECONDS), "120",
    "The seconds after which a fetch of a repository is given up.")
CHECKOUT_LIFE = Setting(
    "dag_processor", "stale_bundle_cleanup_age_threshold", whole(60, MOST_SECONDS), "21600",
    "The seconds for which a checkout is kept after its last use.")
UNPINNED_RUNS = Setting(
    "dag_processor", "disable_bundle_versioning", boolean, "False",
    "Whether runs follow the newest commit and keep none, unless their DAG says otherwise.")
RERUN_ON_LATEST = Setting(
    "core", "rerun_with_latest_version", lambda text: boolean(text) if text else None, "",
    "Whether a run that is done again moves to the newest commit. Unset, only in a backfill.")
DISCOVERY_SAFE_MODE = Setting(
    "core", "dag_discovery_safe_mode", boolean, "True",
    "Whether to import only files that mention `airflow` or `tradewind`, and `dag` or `asset`.")
IGNORE_FILE_SYNTAX = Setting(
    "core", "dag_ignore_file_syntax", one_of("regexp", "glob", ""), "",
    "How to read `.airflowignore`. Unset, a line ignores what it matches in either syntax.")

# Workers
STOP_GRACE = Setting(
    "core", "task_stop_grace", seconds, "5",
    "How long a task may ignore a timeout or a stop before it is killed.")
CLEANUP_TIME = Setting(
    "core", "killed_task_cleanup_time", seconds, "60",
    "How long a stopped task may spend in `on_kill`.")
DRAIN_TIME = Setting(
    "core", "worker_drain_time", seconds, "5",
    "How long a worker that is shutting down lets its tasks run. On a Celery worker, a day.")
CALLBACK_TIMEOUT = Setting(
    "core", "callback_timeout", seconds, "300",
    "How long the callbacks of one outcome may take.")
TEMPLATE_MEMORY = Setting(
    "core", "template_memory_mb", whole(0), "1024",
    "The memory that a worker may spend on keeping DAG files imported.")
IMPORT_PER_ATTEMPT = Setting(
    "core", "execute_tasks_new_python_interpreter", boolean, "False",
    "Whether every attempt starts a new interpreter and imports its DAG file itself.")
TASK_ISOLATION = Setting(
    "core", "task_isolation", one_of("process", "reuse"), "process",
    "`process` gives every attempt a fresh process. With `reuse`, one process runs a DAG's tasks "
    "one after another. A DAG's own `task_isolation` comes first.")
VENV_INSTALL_METHOD = Setting(
    "standard", "venv_install_method", one_of("auto", "pip", "uv"), "auto",
    "What builds a task's virtualenv. `auto` is uv on rule set 3 if it is installed, or else pip.")

# Executors
EXECUTOR = Setting(
    "core", "executor", executors, "LocalExecutor",
    "The executors, with commas. The first runs every task whose `executor` names no other.")
TASK_QUEUE = Setting(
    "operators", "default_queue", str, DEFAULT_QUEUE,
    "The default of a task's `queue`, and of `celery worker --queues`.",
    formerly=(("celery", "default_queue"),))
KUBERNETES_QUEUE = Setting(
    "celery_kubernetes_executor", "kubernetes_queue", str, HYBRID_QUEUE,
    "The queue that `CeleryKubernetesExecutor` and `LocalKubernetesExecutor` send to Kubernetes.",
    formerly=(("local_kubernetes_executor", "kubernetes_queue"),))
EXECUTION_URL = Setting(
    "core", "execution_api_server_url", web_address, "",
    "Where Celery workers and pods reach an API server. Unset, `/execution/` under `base_url`.")
FILE_SYNC_TIMEOUT = Setting(
    "workers", "file_sync_timeout", seconds, "60",
    "How long a task waits on a worker whose copy of a module that its DAG imports differs.")

# Celery
BROKER_URL = Setting(
    "celery", "broker_url", str, "",
    "The broker, as a Redis, Sentinel or RabbitMQ URL.",
    secret=True)
WORKER_CONCURRENCY = Setting(
    "celery", "worker_concurrency", whole(1), "16",
    "The tasks that a Celery worker runs at once.")
HANDOVER_TIMEOUT = Setting(
    "celery", "handover_timeout", whole(1, MOST_SECONDS), "10",
    "The seconds after which a task that no free worker has claimed is offered again.")
BROKER_TLS = Setting(
    "celery", "ssl_active", boolean, "False",
    "Whether to use TLS with the broker, as `rediss://` and `amqps://` always do.")
BROKER_AUTHORITY = Setting(
    "celery", "ssl_cacert", str, "",
    "A PEM file with the authority that has signed the broker's certificate.")
BROKER_CERTIFICATE = Setting(
    "celery", "ssl_cert", str, "",
    "A PEM file with the certificate to show to the broker.")
BROKER_KEY = Setting(
    "celery", "ssl_key", str, "",
    "A PEM file with the key of that one.")
SENTINEL_ARGUMENTS = Setting(
    "celery_broker_transport_options", "sentinel_kwargs", json_object, "",
    "How to reach Redis's sentinels, as JSON. The section's other keys go to Celery as they are.",
    secret=True)

# Kubernetes


def _of_pods(key: str, parse: Callable[[str], T], default: str, help: str) -> Setting[T]:
    return Setting("kubernetes_executor", key, parse, default, help, (("kubernetes", key),))


IN_CLUSTER = _of_pods(
    "in_cluster", boolean, "True",
    "Whether to sign in as the scheduler's own pod. Unset, it does unless a kubeconfig is named.")
KUBECONFIG = _of_pods(
    "config_file", str, "",
    "The kubeconfig to use outside a cluster. Unset, the one that kubectl would use.")
KUBE_CONTEXT = _of_pods(
    "cluster_context", str, "",
    "The context in that file. Unset, its current one.")
KUBE_VERIFIES = _of_pods(
    "verify_ssl", boolean, "True",
    "Whether to verify the cluster's certificate.")
KUBE_AUTHORITY = _of_pods(
    "ssl_ca_cert", str, "",
    "A PEM file with the authority that has signed it, in place of the usual one.")
POD_NAMESPACE = _of_pods(
    "namespace", str, "default",
    "The namespace of tasks' pods.")
MULTI_NAMESPACE = _of_pods(
    "multi_namespace_mode", boolean, "False",
    "Whether a task's `executor_config` may name another namespace.")
POD_NAMESPACES = _of_pods(
    "multi_namespace_mode_namespace_list", words, "",
    "Those that it may name, with commas. Unset, any, which takes a ClusterRole.")
POD_TEMPLATE = _of_pods(
    "pod_template_file", str, "",
    "A YAML file with the pod from which each attempt's is made.")
POD_REPOSITORY = _of_pods(
    "worker_container_repository", str, "",
    "With `worker_container_tag`, the image that takes the place of the template's.")
POD_TAG = _of_pods(
    "worker_container_tag", str, "",
    "The tag of that image.")
DELETE_PODS = _of_pods(
    "delete_worker_pods", boolean, "True",
    "Whether a pod is deleted once it has ended.")
DELETE_FAILED_PODS = _of_pods(
    "delete_worker_pods_on_failure", boolean, "False",
    "Whether that includes one which has itself failed, and not only its task.")
FATAL_WAITS = _of_pods(
    "worker_pod_pending_fatal_container_state_reasons", words, "InvalidImageName,ErrImageNeverPull",
    "The reasons for a container's wait that fail its try at once, with commas.")
POD_RELAUNCHES = _of_pods(
    "pod_launch_failure_retries", whole(-1), "3",
    "How often in a row a pod that never began its task is replaced on the same try; -1 for ever.")
PENDING_TIMEOUT = Setting(
    "kubernetes_executor", "worker_pods_pending_timeout", seconds, "600",
    "How long a pod may take to begin its task; 0 for ever.",
    formerly=(("kubernetes", "worker_pods_pending_timeout"), ("scheduler", "task_queued_timeout")))

# Metrics
METRICS_TOKEN = Setting(
    "metrics", "token", str, "",
    "The bearer token that `/metrics` asks for. Unset, it is open.",
    secret=True)
METRICS_ON = Setting(
    "metrics", "prometheus_on", boolean, "True",
    "Whether the services keep metrics, and serve them at `/metrics`.")
MOST_DAG_LABELS = Setting(
    "metrics", "max_dag_labels", whole(0), "500",
    "How many DAGs get series of their own there. The rest are counted together.")
STATSD_ON = Setting(
    "metrics", "statsd_on", boolean, "False",
    "Whether metrics are sent to StatsD, under Airflow's names.",
    formerly=(("scheduler", "statsd_on"),))
STATSD_HOST = Setting(
    "metrics", "statsd_host", str, "localhost",
    "The StatsD server.",
    formerly=(("scheduler", "statsd_host"),))
STATSD_PORT = Setting(
    "metrics", "statsd_port", port, "8125",
    "Its UDP port.",
    formerly=(("scheduler", "statsd_port"),))
STATSD_PREFIX = Setting(
    "metrics", "statsd_prefix", str, "airflow",
    "What each name that is sent there begins with.",
    formerly=(("scheduler", "statsd_prefix"),))
METRICS_ALLOWED = Setting(
    "metrics", "metrics_allow_list", patterns, "",
    "Regular expressions, with commas. If there are any, only names that match go to StatsD.",
    formerly=(("metrics", "statsd_allow_list"), ("scheduler", "statsd_allow_list")))
METRICS_BLOCKED = Setting(
    "metrics", "metrics_block_list", patterns, "",
    "The same, for names that do not go there.")

# Traces
TRACES_ON = Setting(
    "traces", "otel_on", boolean, "False",
    "Whether each run is sent to OpenTelemetry as a trace. It needs the `otel` extra.")
TRACES_HOST = Setting(
    "traces", "otel_host", str, "localhost",
    "The collector, unless `OTEL_EXPORTER_OTLP_ENDPOINT` names one.")
TRACES_PORT = Setting(
    "traces", "otel_port", port, "8889",
    "Its port for OTLP.")
TRACES_USE_TLS = Setting(
    "traces", "otel_ssl_active", boolean, "False",
    "Whether that port takes HTTPS.")
TRACES_SERVICE = Setting(
    "traces", "otel_service", str, "tradewind",
    "The spans' `service.name`, unless an `OTEL_` variable gives one.")
TRACES_OF_BATCHES = Setting(
    "traces", "otel_debug_traces_on", boolean, "False",
    "Whether each of the scheduler's batches is a trace too.")
TRACES_FLUSH_TIME = Setting(
    "traces", "task_runner_flush_timeout_milliseconds", whole(0), "1000",
    "How long a task that has made spans of its own may wait, at its end, to send them.")

# Stuck tasks
CONNECT_TIMEOUT = Setting(
    "network", "connect_timeout", seconds, "5",
    "How long an HTTP call that gives no timeout may take to connect; 0 for no limit.")
READ_TIMEOUT = Setting(
    "network", "read_timeout", seconds, "120",
    "How long such a call may then wait between bytes; 0 for no limit.")
TCP_KEEPALIVE = Setting(
    "network", "tcp_keepalive", whole(0, 32767), "60",
    "The seconds of silence after which an HTTP connection's peer is probed; 0 for never.")
TASK_STALL_TIMEOUT = Setting(
    "core", "task_stall_timeout", seconds, "300",
    "How long a task may show no output, CPU or I/O before its log gets a diagnosis; 0 for ever.")
KILL_ON_STALL = Setting(
    "core", "kill_on_stall", boolean, "False",
    "Whether a task that has stalled is also stopped, so that its retry rule applies.")

# Staying alive
CANARY_INTERVAL = Setting(
    "scheduler", "canary_interval", whole(1, MOST_SECONDS), "5",
    "The seconds from one canary to the next.")
STALL_TIMEOUT = Setting(
    "watchdog", "stall_timeout", whole(5, MOST_SECONDS), "20",
    "The seconds for which a service may make no progress before it is restarted.")
RUNS_COMMANDS = Setting(
    "watchdog", "runs_commands", boolean, "True",
    "Whether `standalone` and `scheduler` run their own user's short commands, which is quicker.")
WORKER_LEASE = Setting(
    "core", "worker_lease", whole(5, MOST_SECONDS), "120",
    "The seconds for which a worker on another machine may be silent before its tasks are lost.")
STANDALONE_PARSER = Setting(
    "scheduler", "standalone_dag_processor", boolean, "True",
    "Whether `tradewind scheduler` leaves parsing to `tradewind dag-processor`.")
SCHEDULER_PORT = Setting(
    "scheduler", "scheduler_health_check_server_port", whole(0, 65535), "8974",
    "The port of the probes of `tradewind scheduler`.")

# The triggerer
BLOCKED_TRIGGER_TIMEOUT = Setting(
    "triggerer", "blocked_trigger_timeout", seconds, "5",
    "How long a trigger may block the others in its process before it is moved away from them.")
TRIGGER_ON_KILL_TIMEOUT = Setting(
    "triggerer", "on_kill_timeout", seconds, "30",
    "How long the trigger of a stopped task may spend in `on_kill`.")

# Alerts
WEBHOOK_URL = Setting(
    "alerts", "webhook_url", web_address, "",
    "Where failed tasks, failed runs, SLA alerts and incidents are posted, as JSON.",
    secret=True)
WEBHOOK_HEADER = Setting(
    "alerts", "webhook_header", header, "",
    "A header for those calls, such as `Authorization: Bearer TOKEN`.",
    secret=True)
ALERT_LOG_LINES = Setting(
    "alerts", "log_lines", whole(0), "30",
    "How many of the log's last lines an alert carries; 0 for none.")
ALERT_RETRY_TIMEOUT = Setting(
    "alerts", "retry_timeout", seconds, "21600",
    "How long after its first try an alert that cannot be delivered is given up.")
ALERT_RETENTION_DAYS = Setting(
    "alerts", "retention_days", whole(1, MOST_DAYS), "30",
    "How long an alert stays listed after its last try.")

# Mail
EMAIL_ON_FAILURE = Setting(
    "email", "default_email_on_failure", boolean, "True",
    "The default of a task's `email_on_failure`.")
EMAIL_ON_RETRY = Setting(
    "email", "default_email_on_retry", boolean, "True",
    "The default of a task's `email_on_retry`.")
EMAIL_BACKEND = Setting(
    "email", "email_backend", str, "airflow.utils.email.send_email_smtp",
    "The dotted path of the function that sends every mail.")
EMAIL_CONN_ID = Setting(
    "email", "email_conn_id", str, "smtp_default",
    "The Connection that holds the login and, if `smtp_host` is not set, names the server.")
FROM_EMAIL = Setting(
    "email", "from_email", str, "",
    "The sender for an `email_backend`, and for SMTP if `smtp_mail_from` is not set.")
SUBJECT_TEMPLATE = Setting(
    "email", "subject_template", str, "",
    "A Jinja file that gives the subject of a task's failure or retry mail.")
CONTENT_TEMPLATE = Setting(
    "email", "html_content_template", str, "",
    "A Jinja file that gives the HTML of that mail.")
SSL_CONTEXT = Setting(
    "email", "ssl_context", one_of("default", "none"), "default",
    "`default` verifies the mail server's certificate, and `none` does not.")
SMTP_HOST = Setting(
    "smtp", "smtp_host", str, "localhost",
    "The mail server. It is used only if it is set, also when it is `localhost`.")
SMTP_PORT = Setting(
    "smtp", "smtp_port", port, "25",
    "The mail server's port.")
SMTP_STARTTLS = Setting(
    "smtp", "smtp_starttls", boolean, "True",
    "Whether to insist on STARTTLS before anything is sent.")
SMTP_SSL = Setting(
    "smtp", "smtp_ssl", boolean, "False",
    "Whether the connection is TLS from its start, as on port 465. It then needs no STARTTLS.")
SMTP_USER = Setting(
    "smtp", "smtp_user", str, "",
    "The login, if the Connection has none.")
SMTP_PASSWORD = Setting(
    "smtp", "smtp_password", str, "",
    "The password of `smtp_user`.",
    secret=True)
SMTP_MAIL_FROM = Setting(
    "smtp", "smtp_mail_from", str, "airflow@example.com",
    "The sender.")
SMTP_TIMEOUT = Setting(
    "smtp", "smtp_timeout", whole(1, MOST_SECONDS), "30",
    "How long the mail server may take over each answer.")
SMTP_RETRY_LIMIT = Setting(
    "smtp", "smtp_retry_limit", whole(0), "5",
    "How often `send_email` tries to reach the server. Alerts follow `[alerts] retry_timeout`.")

# fmt: on


def routing() -> Routing:
    found = EXECUTOR.get()
    queue = found.kubernetes_queue and KUBERNETES_QUEUE.get()
    return dataclasses.replace(found, kubernetes_queue=queue)


def execution_url() -> str:
    return (EXECUTION_URL.get() or f"{BASE_URL.get().rstrip('/')}/execution").rstrip("/") + "/"
