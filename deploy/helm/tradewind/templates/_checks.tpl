{{/* Refuses values that would have no effect, or would give a secret away. */}}
{{- define "tradewind.checks" }}
{{- $hasCelery := has "CeleryExecutor" .Values.executors }}
{{- $hasKubernetes := has "KubernetesExecutor" .Values.executors }}

{{- if and $hasCelery (not .Values.secrets.broker) }}
{{- fail "CeleryExecutor needs a broker. Set `secrets.broker`, or change `executors`." }}
{{- end }}
{{- if and (not $hasCelery) (or .Values.workers .Values.secrets.broker) }}
{{- fail "`workers` and `secrets.broker` have no effect without CeleryExecutor. Add it to `executors`." }}
{{- end }}
{{- if and (not $hasKubernetes) .Values.taskPod }}
{{- fail "`taskPod` has no effect without KubernetesExecutor. Add it to `executors`." }}
{{- end }}
{{- if and $hasKubernetes .Values.pod.serviceAccountName (not (dig "pod" "serviceAccountName" "" .Values.scheduler)) }}
{{- fail "With `pod.serviceAccountName`, every pod would get the scheduler's right to make pods. Give it one of its own in `scheduler.pod.serviceAccountName`." }}
{{- end }}
{{- if not (dig "shared" true .Values.logs) }}
{{- if omit .Values.logs "shared" }}
{{- fail "With `logs.shared: false` there is no claim, so the other keys of `logs` have no effect. Take them out." }}
{{- end }}
{{- if not (has (dig "logging" "remote_logging" "" .Values.settings | toString | lower) (list "true" "t" "1")) }}
{{- fail "With `logs.shared: false`, logs would vanish with their pods. Turn on `settings.logging.remote_logging`." }}
{{- end }}
{{- end }}
{{- if and .Values.logs.existingClaim (omit .Values.logs "existingClaim" "shared") }}
{{- fail "`logs.size` and `logs.storageClassName` have no effect on `logs.existingClaim`. Take them out." }}
{{- end }}

{{- $names := list }}
{{- range .Values.workers }}
{{- if has .name $names }}
{{- fail (printf "Two groups of `workers` are called %s. Rename one." .name) }}
{{- end }}
{{- $names = append $names .name }}
{{- end }}

{{- $ownKeys := dict
  "sql_alchemy_conn" "secrets.database" "fernet_key" "secrets.fernetKey" "broker_url" "secrets.broker"
  "read_replica_conn" "secrets.settings" "ssl_cert" "apiServer.tlsSecret" "ssl_key" "apiServer.tlsSecret"
  "worker_drain_time" "drainSeconds" }}
{{- $secretKeys := list "client_secret" "password" "smtp_password" "token" "webhook_header" "webhook_url" }}
{{- range $section, $keys := .Values.settings }}
{{- range $key, $value := $keys }}
{{- if regexMatch `://[^/@" ]*:[^/@" ]+@|(?i)(password|token|secret_id|secret_key|secret_access_key)\\?" *:` (toJson $value) }}
{{- fail (printf "`settings` go to every pod, in clear, and [%s] %s holds a secret. Give it in `pod.env`, with `valueFrom`." $section $key) }}
{{- end }}
{{- $place := get $ownKeys (regexReplaceAll "_(cmd|secret)$" $key "") }}
{{- if and (eq $section "celery") (hasPrefix "ssl_" $key) }}
{{- $place = "" }}
{{- end }}
{{- if and (has $section (list "elasticsearch" "opensearch")) (eq $key "host") }}
{{- $place = "secrets.settings" }}
{{- end }}
{{- with $place | default (has $key $secretKeys | ternary "secrets.settings" "") }}
{{- fail (printf "`settings` go to every pod, in clear, so they cannot hold [%s] %s. Use `%s`." $section $key .) }}
{{- end }}
{{- end }}
{{- end }}
{{- range $key := list "port" "scheduler_health_check_server_port" }}
{{- if or (dig "api" $key "" $.Values.settings) (dig "scheduler" $key "" $.Values.settings) }}
{{- fail (printf "The chart chooses the pods' ports. Take %s out of `settings`." $key) }}
{{- end }}
{{- end }}
{{- end }}
