"""The provider packages to which Airflow's older modules moved."""

import re

_OLD_PACKAGES = ("contrib", "hooks", "kubernetes", "operators", "sensors")

# By provider, the words that its old modules have in their names.
_WORDS = {
    "amazon": "aws s3 redshift emr ecs sagemaker awsbatch dynamodb sns",
    "apache.cassandra": "cassandra",
    "apache.druid": "druid",
    "apache.hdfs": "hdfs webhdfs",
    "apache.hive": "hive metastore",
    "apache.pig": "pig",
    "apache.pinot": "pinot",
    "apache.spark": "spark",
    "apache.sqoop": "sqoop",
    "atlassian.jira": "jira",
    "cncf.kubernetes": "kubernetes",
    "common.sql": "sql check dbapi generic",
    "google": "gcp gcs bigquery bq dataflow dataproc datastore mlengine pubsub gdrive",
    "hashicorp": "hashicorp",
    "microsoft.azure": "azure wasb adls",
    "microsoft.mssql": "mssql",
    "microsoft.winrm": "winrm",
}
_NAMED_AS_THEIR_WORD = """celery cloudant databricks datadog dingding discord docker ftp grpc http
    imap jdbc jenkins mongo mysql openfaas opsgenie oracle pagerduty papermill postgres presto redis
    salesforce samba segment sendgrid sftp slack snowflake sqlite ssh vertica zendesk"""
_PROVIDER_OF = {word: word for word in _NAMED_AS_THEIR_WORD.split()} | {
    word: provider for provider, words in _WORDS.items() for word in words.split()
}
# A transfer lives with its destination, unless its source has a lower rank. The usual one is 2.
_RANKS = {
    "amazon": 0,
    "apache.druid": -1,
    "apache.hive": 0,
    "apache.spark": 1,
    "common.sql": 3,
    "google": 0,
}


def providers_of(path: str, name: str = "") -> list[str]:
    """Such as `apache.hive`, the likeliest first. `name` decides if `path` is only a package."""
    _, package, *rest = [*path.split("."), ""]
    if package not in _OLD_PACKAGES:
        return []
    words = re.split(r"[._]", ".".join([package, *rest]).lower())
    found = [_PROVIDER_OF[word] for word in words if word in _PROVIDER_OF]
    if not found and (starts := list(filter(name.lower().startswith, _PROVIDER_OF))):
        return [_PROVIDER_OF[max(starts, key=len)]]
    return sorted(dict.fromkeys(reversed(found)), key=lambda provider: _RANKS.get(provider, 2))
