apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  # There is no `replicas`, so that applying this again leaves `kubectl scale` alone.
  selector:
    matchLabels:
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/component: worker
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: worker
          image: swarmsift
          # A node would otherwise keep an older image that had the same tag.
          imagePullPolicy: Always
          args: [worker, --access=/access/access.json]
          # Ready means that it reaches the coordinator. That is no test of liveness: a restart would not bring the
          # coordinator back, and the worker reconnects by itself.
          readinessProbe:
            exec:
              command: [swarmsift, health, --access=/access/access.json]
            timeoutSeconds: 5
          # The CPU limit sets the number of threads.
          resources:
            requests: { cpu: "2", memory: 1Gi }
            limits: { cpu: "2" }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: access, mountPath: /access, readOnly: true }
      volumes:
        - name: access
          secret: { secretName: access, defaultMode: 0440 }
