queues:
  - name: research
    guaranteed: {gpu: 16}
    max: {gpu: 18, cpu: 256}
    weight: 2
    queues:
      - {name: vision, guaranteed: {gpu: 10}, minRuntime: 10m}
      - {name: speech, fence: true, preemptionDelay: 30s}
  - name: batch
    max:
      memory: 1024Gi
