{{/*
A pod's `metadata` and `spec`. It takes:
  root, component
  options        the component's `pod` in the values
  own            what its template adds, with the same keys
  has            any of: broker, database, dags, logs, token
  container      its name, if not the component's
  args, port, scheme, preStop, drainSeconds, restartPolicy
*/}}
{{- define "tradewind.pod" -}}
{{- include "tradewind.checks" .root }}
{{- $values := .root.Values }}
{{- $pod := include "tradewind.podOptions" . | fromYaml }}
{{- $account := printf "%s-%s" .root.Release.Name (has "token" .has | ternary "scheduler" "unprivileged") -}}
metadata:
  labels: {{- toYaml $pod.labels | nindent 4 }}
  {{- with $pod.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- /* The migration runs before the release's ServiceAccounts exist. */}}
  serviceAccountName: {{ $pod.serviceAccountName | default (eq .component "migration" | ternary "default" $account) | quote }}
  {{- if or (has "token" .has) (not $pod.serviceAccountName) }}
  automountServiceAccountToken: {{ has "token" .has }}
  {{- end }}
  enableServiceLinks: false
  restartPolicy: {{ .restartPolicy | default "Always" }}
  terminationGracePeriodSeconds: {{ include "tradewind.stopSeconds" .root | add (.drainSeconds | default 0) }}
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
    {{- /* Or every start would walk all the logs. */}}
    fsGroupChangePolicy: OnRootMismatch
    {{- range $key, $value := $values.securityContext }}
    {{- if not (kindIs "invalid" $value) }}
    {{ $key }}: {{ toJson $value }}
    {{- end }}
    {{- end }}
  {{- with $values.imagePullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- with pick $pod "affinity" "nodeSelector" "priorityClassName" "tolerations" "volumes" }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- if .port }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "tradewind.selector" . | nindent 10 }}
  {{- end }}
  containers:
    - name: {{ .container | default .component }}
      image: {{ $pod.image | default $values.image | quote }}
      imagePullPolicy: {{ $values.imagePullPolicy }}
      {{- /* Not `command`, which would leave out the image's init. */}}
      {{- with .args }}
      args: {{ toJson . }}
      {{- end }}
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      {{- pick $pod "env" "resources" "volumeMounts" | toYaml | nindent 6 }}
      {{- with .preStop }}
      lifecycle:
        preStop:
          exec:
            command: {{ toJson . }}
      {{- end }}
      {{- if .port }}
      {{- include "tradewind.probes" . | nindent 6 }}
      {{- end }}
{{- end }}

{{/* The chart's options for a pod, joined with the user's. */}}
{{- define "tradewind.podOptions" }}
{{- $basics := include "tradewind.podBasics" . | fromYaml }}
{{- $joined := dict }}
{{- range list $basics (.own | default dict) .root.Values.pod (.options | default dict) }}
{{- range $key, $value := deepCopy . }}
{{- if kindIs "slice" $value }}
{{- $_ := set $joined $key (concat (get $joined $key | default list) $value) }}
{{- else }}
{{- $_ := mergeOverwrite $joined (dict $key $value) }}
{{- end }}
{{- end }}
{{- end }}
{{- range $label, $value := $basics.labels }}
{{- if ne $value (get $joined.labels $label) }}
{{- fail (printf "The chart finds its pods by the label %s. Take it out of `labels`." $label) }}
{{- end }}
{{- end }}
{{- $seen := dict }}
{{- range $joined.env }}
{{- if hasKey $seen .name }}
{{- fail (printf "%s is set twice for the %s. Take it out of `settings` or `env`: the chart may set it from another value." .name $.component) }}
{{- end }}
{{- $_ := set $seen .name true }}
{{- end }}
{{- toYaml $joined }}
{{- end }}

{{- define "tradewind.podBasics" }}
{{- $values := .root.Values }}
{{- $hasDags := and (has "dags" .has) $values.dags.volume }}
labels: {{- include "tradewind.selector" . | nindent 2 }}
env:
{{- include "tradewind.commonEnv" .root }}
{{- if has "database" .has }}
{{- include "tradewind.databaseEnv" .root }}
{{- end }}
{{- if has "broker" .has }}
{{- include "tradewind.brokerEnv" .root }}
{{- end }}
{{- if has "logs" .has }}
{{- include "tradewind.settings" (dict "logging" (dict "base_log_folder" "/var/log/tradewind")) }}
{{- end }}
{{- if hasKey . "drainSeconds" }}
{{- include "tradewind.settings" (dict "core" (dict "worker_drain_time" .drainSeconds)) }}
{{- end }}
volumes:
  {{- /* It outlasts a restart of the container, and so do the results in its spool. */}}
  - {name: home, emptyDir: {}}
  - {name: tmp, emptyDir: {}}
  {{- if $hasDags }}
  - {{ merge (dict "name" "dags") $values.dags.volume | toJson }}
  {{- end }}
  {{- if and (has "logs" .has) (not (dig "shared" true $values.logs)) }}
  - {name: logs, emptyDir: {}}
  {{- else if has "logs" .has }}
  - name: logs
    persistentVolumeClaim:
      claimName: {{ $values.logs.existingClaim | default (printf "%s-logs" .root.Release.Name) | quote }}
  {{- end }}
volumeMounts:
  - {name: home, mountPath: /var/lib/tradewind}
  - {name: tmp, mountPath: /tmp}
  {{- if $hasDags }}
  - {name: dags, mountPath: /opt/tradewind/dags, readOnly: true, subPath: {{ $values.dags.subPath | default "" | quote }}}
  {{- end }}
  {{- if has "logs" .has }}
  - {name: logs, mountPath: /var/log/tradewind}
  {{- end }}
{{- end }}

{{/* The time to stop the tasks that outlast a drain, and to report them. */}}
{{- define "tradewind.stopSeconds" }}
{{- $grace := dig "core" "task_stop_grace" 5 .Values.settings }}
{{- $cleanup := dig "core" "killed_task_cleanup_time" 60 .Values.settings }}
{{- addf $grace $cleanup 35 | ceil | int }}
{{- end }}
