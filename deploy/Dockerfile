# From the root of the repository: docker build -f deploy/Dockerfile -t tradewind .
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS build
ARG EXTRAS=celery,gcs,kubernetes,otel,postgres,s3
WORKDIR /source
COPY LICENSE README.md constraints.txt pyproject.toml ./
COPY src src
# pip only warns of an extra that does not exist.
RUN python -c 'import sys, tomllib; \
known = tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]; \
wrong = set(sys.argv[1].split(",")) - {"", *known}; \
sys.exit(f"EXTRAS has {sorted(wrong)}. Choose from {list(known)}." if wrong else 0)' "${EXTRAS}"
RUN python -m venv /opt/tradewind/venv \
    && /opt/tradewind/venv/bin/pip install --no-cache-dir -c constraints.txt ".[${EXTRAS}]"

FROM ${BASE_IMAGE}
# curl is for health checks, git and ssh for Git bundles, and libnss-wrapper for the entrypoint.
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl git libnss-wrapper openssh-client tini \
    && rm -rf /var/lib/apt/lists/*
# Any UID may write to the home and the logs, as it may to /tmp.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/tradewind --no-create-home tradewind \
    && install -d -m 1777 /var/lib/tradewind /var/log/tradewind \
    && install -d /opt/tradewind/dags /opt/tradewind/plugins
COPY --from=build /opt/tradewind/venv /opt/tradewind/venv
COPY deploy/entrypoint /opt/tradewind/entrypoint

# DAGs and plugins are outside the home, as a volume there would hide them.
ENV PATH=/opt/tradewind/venv/bin:${PATH} \
    HOME=/var/lib/tradewind \
    USER=tradewind \
    TRADEWIND_HOME=/var/lib/tradewind \
    TRADEWIND__API__HOST=0.0.0.0 \
    TRADEWIND__CORE__DAGS_FOLDER=/opt/tradewind/dags \
    TRADEWIND__CORE__PLUGINS_FOLDER=/opt/tradewind/plugins

# By number, or Kubernetes cannot tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/tradewind
EXPOSE 8080
# tini reaps orphans. It signals its child alone, so a stop lets tasks drain.
ENTRYPOINT ["tini", "--", "/opt/tradewind/entrypoint"]
CMD ["tradewind", "standalone"]
