{{- if and (dig "shared" true .Values.logs) (not .Values.logs.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "tradewind.metadata" (dict "root" . "component" "logs") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteMany]
  {{- if hasKey .Values.logs "storageClassName" }}
  storageClassName: {{ quote .Values.logs.storageClassName }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.logs.size | default "20Gi" | quote }}
{{- end }}
