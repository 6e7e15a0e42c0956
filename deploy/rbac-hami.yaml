# Only for clusters that run HAMi's device plugin, whose lock is an annotation on the node.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gpu-sched-hami
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gpu-sched-hami
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpu-sched-hami}
subjects:
  - {kind: ServiceAccount, name: gpu-sched, namespace: gpu-sched}
