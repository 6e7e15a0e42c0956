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
    resources: [namespaces, nodes]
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
  # The sizes of gangs. Each kind is watched only once a pod refers to it.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io, scheduling.x-k8s.io, scheduling.volcano.sh]
    resources: [podgroups, workloads]
    verbs: [list, watch]
  - apiGroups: [jobset.x-k8s.io, leaderworkerset.x-k8s.io, ray.io]
    resources: [jobsets, leaderworkersets, rayclusters]
    verbs: [list, watch]
  - apiGroups: [kubeflow.org]
    resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [list, watch]
  # Volumes. patch: to give a claim that waits for its first consumer a volume or a node.
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [get, list, watch, patch]
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csistoragecapacities, storageclasses]
    verbs: [list, watch]
  # Dynamic resource allocation. Kubernetes asks for resourceclaims/binding from 1.36 on.
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceclaimtemplates, resourceslices]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [get, list, watch, patch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/binding, resourceclaims/status]
    verbs: [patch, update]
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
