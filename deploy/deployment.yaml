# Two replicas, of which one leads. Apply rbac.yaml first, and set the image to your own build.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gpu-sched-queues
  namespace: gpu-sched
data:
  # Edits take effect without a restart. Pods with no queue label go to "default".
  queues.yaml: |
    queues:
      - name: default
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gpu-sched
  namespace: gpu-sched
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: gpu-sched}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gpu-sched}
    spec:
      serviceAccountName: gpu-sched
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: gpu-sched}
      containers:
        - name: scheduler
          image: gpu-sched:0.1.0
          # The kubelet's probes and Prometheus reach the pod by its own address, not by loopback.
          args: [kubernetes, --queues=/etc/gpu-sched/queues.yaml, "--listen=0.0.0.0:9470"]
          ports:
            - {name: metrics, containerPort: 9470}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: queues, mountPath: /etc/gpu-sched, readOnly: true}
      volumes:
        - name: queues
          configMap: {name: gpu-sched-queues}
---
# GKE admits a pod of the class system-cluster-critical only where a quota covers that class.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: critical-pods
  namespace: gpu-sched
spec:
  hard: {pods: "10"}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}
