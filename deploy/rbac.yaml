# Who the scheduler is, and all that it may do. Nodes that run HAMi also need rbac-hami.yaml.
apiVersion: v1
kind: Namespace
metadata:
  name: gpu-sched
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gpu-sched
  namespace: gpu-sched
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gpu-sched
rules:
  - apiGroups: [""]
    resources: [nodes, persistentvolumeclaims, persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  # get: to learn what became of a binding that failed.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/binding, pods/eviction]
    verbs: [create]
  # Why a pod waits, and its nominated node.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gpu-sched
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpu-sched}
subjects:
  - {kind: ServiceAccount, name: gpu-sched, namespace: gpu-sched}
---
# The Lease has the scheduler's name. Kubernetes cannot limit create to one name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gpu-sched
  namespace: kube-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [gpu-sched]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gpu-sched
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gpu-sched}
subjects:
  - {kind: ServiceAccount, name: gpu-sched, namespace: gpu-sched}
