# Required: an image built from deploy/Dockerfile, with its tag or digest.
# image: registry.example/tradewind:0.1.0
imagePullPolicy: IfNotPresent
imagePullSecrets: []  # names

# Of CeleryExecutor, KubernetesExecutor and LocalExecutor. The first is the default.
executors: [CeleryExecutor]

# Keys of Secrets that exist already. Workers get only `broker`, and tasks' pods none.
secrets:
  # database: {name: tradewind, key: database-url}  # required
  # fernetKey: {name: tradewind, key: fernet-key}   # required
  # broker: {name: tradewind, key: broker-url}      # required with CeleryExecutor
  # Other secret settings, such as `smtp: {smtp_password: {name: mail, key: password}}`.
  settings: {}

# Settings for every pod, such as `core: {parallelism: 200}`. A list or a map is passed as JSON.
settings: {}

# Without a volume, the DAG files are those in the image, or those that `settings` name.
dags: {}
  # volume: {persistentVolumeClaim: {claimName: dags}}
  # subPath: production

# A ReadWriteMany claim. The one that the chart makes outlasts the release.
logs: {}
  # size: 20Gi
  # storageClassName: nfs
  # existingClaim: logs  # in place of those two
  # shared: false        # no claim at all, which needs `settings.logging.remote_logging`

# On OpenShift, which chooses them itself, set all three to null.
securityContext:
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001

# For every pod. Each `pod` below takes the same keys: its lists are added to these, its maps are
# merged into these, and its names replace these.
pod:
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  # env: []
  # volumes: []
  # volumeMounts: []
  # labels: {}
  # annotations: {}
  # nodeSelector: {}
  # affinity: {}
  # tolerations: []
  # priorityClassName: ""
  # image: ""
  # serviceAccountName: ""  # one of yours, which then decides whether its token is mounted

apiServer:
  replicas: 2
  # tlsSecret: tradewind-tls  # of type kubernetes.io/tls, to serve HTTPS
  pod: {}

scheduler:
  replicas: 2
  # How long a pod that is stopping lets its callbacks, and tasks of LocalExecutor, run on.
  drainSeconds: 600
  pod: {}

dagProcessor:
  replicas: 1
  pod: {}

triggerer:
  replicas: 1
  pod: {}

migration:
  pod: {}

# Groups of Celery workers. With none, CeleryExecutor gets one called `default`.
workers: []
  # - name: spark
  #   queues: [spark]     # by default, [operators] default_queue
  #   concurrency: 16     # by default, [celery] worker_concurrency
  #   replicas: 2         # the default
  #   drainSeconds: 3600  # the default
  #   pod: {}

# The `pod` from which KubernetesExecutor makes one for each attempt.
taskPod: {}
# How long such a pod lets its task run on when it is evicted or deleted.
taskDrainSeconds: 3600
