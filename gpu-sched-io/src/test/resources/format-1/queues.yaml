x-team: &team {minRuntime: 10m}
queues:
  - name: research
    guaranteed: {gpu: 8}
    max: {gpu: 10, memory: 1024Gi}
    weight: 2
    queues:
      - {<<: *team, name: vision, guaranteed: {gpu: 4}}
      - {name: speech, fence: true, preemptionDelay: 30s}
  - name: batch
