# Serves the model that train.yaml leaves on the claim, and each later one. It needs the secrets
# psrsm-token and psrsm-tls. docs/serving.md has the steps.
apiVersion: v1
kind: Service
metadata:
  name: psrsm-serve
spec:
  selector:
    app.kubernetes.io/name: psrsm
    app.kubernetes.io/component: serve
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: psrsm-serve
spec:
  # The claim of volume.yaml mounts on one node at a time. With one that several nodes can read,
  # raise the replicas and drop the strategy, for rolling updates.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: psrsm
      app.kubernetes.io/component: serve
  template:
    metadata:
      labels:
        app.kubernetes.io/name: psrsm
        app.kubernetes.io/component: serve
    spec:
      automountServiceAccountToken: false
      # The pause before the stop, then --drain, and a little more.
      terminationGracePeriodSeconds: 135
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: serve
          image: psrsm:0.1.0
          args:
            - serve
            - --model=/data/model.psrsm
            - --listen=0.0.0.0:8443
            - --token-file=/token/token
            - --tls-cert=/tls/tls.crt
            - --tls-key=/tls/tls.key
            - --drain=120
            - --log-format=json
          env:
            # A language model's weights, as training left them.
            - {name: HF_HOME, value: /data/huggingface}
            - {name: HF_HUB_OFFLINE, value: "1"}
          ports:
            - {name: https, containerPort: 8443}
          # The port opens once the model is loaded.
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 20
            timeoutSeconds: 10
          lifecycle:
            # New connections still arrive until every node has heard that the pod is leaving.
            preStop:
              sleep: {seconds: 5}
          # Two models are in memory while a new one replaces the old.
          resources:
            requests: {cpu: "4", memory: 4Gi}
            limits: {cpu: "4", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
            - {name: token, mountPath: /token, readOnly: true}
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: psrsm-data}
        - name: token
          secret: {secretName: psrsm-token, defaultMode: 0440}
        - name: tls
          secret: {secretName: psrsm-tls, defaultMode: 0440}
