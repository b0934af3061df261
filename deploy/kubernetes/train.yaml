# A training run: a coordinator and its workers. It needs the claim of volume.yaml, with the corpus
# on it, and the secret psrsm-access. docs/cluster.md has the steps.
apiVersion: v1
kind: Service
metadata:
  name: psrsm-coordinator
spec:
  selector:
    app.kubernetes.io/name: psrsm
    app.kubernetes.io/component: coordinator
  ports:
    - {name: workers, port: 7400}
    - {name: metrics, port: 9400}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: psrsm-coordinator
spec:
  # Each new pod resumes the run, and neither an eviction nor a SIGTERM counts as a failure.
  backoffLimit: 4
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
      - action: Ignore
        onExitCodes: {operator: In, values: [143]}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: psrsm
        app.kubernetes.io/component: coordinator
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9400"
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: coordinator
          image: psrsm:0.1.0
          args:
            - train
            - /data/corpus.jsonl.gz
            - --output=/data/model.psrsm
            - --workers=0
            - --listen=0.0.0.0:7400
            - --access=/secret/access.json
            - --metrics=0.0.0.0:9400
            - --log-format=json
          env:
            # Where a language model's weights are kept.
            - {name: HF_HOME, value: /data/huggingface}
          ports:
            - {name: workers, containerPort: 7400}
            - {name: metrics, containerPort: 9400}
          readinessProbe:
            grpc: {port: 9400}
            periodSeconds: 2
          livenessProbe:
            grpc: {port: 9400}
            periodSeconds: 20
            timeoutSeconds: 10
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secret, mountPath: /secret, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: psrsm-data}
        - name: secret
          secret: {secretName: psrsm-access, defaultMode: 0440}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: psrsm-workers
spec:
  # May be changed while the run lasts. A pod is replaced until one succeeds, and a worker succeeds
  # only when the run has finished.
  parallelism: 4
  backoffLimit: 20
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
      - action: Ignore
        onExitCodes: {operator: In, values: [143]}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: psrsm
        app.kubernetes.io/component: worker
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: psrsm:0.1.0
          args:
            - worker
            - --join=/secret/access.json
            - --health=0.0.0.0:9401
            - --log-format=json
          livenessProbe:
            grpc: {port: 9401}
            periodSeconds: 20
            timeoutSeconds: 10
          # A worker reads these limits from its control group, and takes what fits them.
          resources:
            requests: {cpu: "8", memory: 6Gi}
            limits: {cpu: "8", memory: 6Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secret, mountPath: /secret, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: secret
          secret: {secretName: psrsm-access, defaultMode: 0440}
        # With a language model, one worker keeps a copy of all embeddings here for a while.
        - name: scratch
          emptyDir: {}
