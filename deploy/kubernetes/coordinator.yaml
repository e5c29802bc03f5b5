apiVersion: v1
kind: Service
metadata:
  name: coordinator
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/component: coordinator
  ports:
    - name: grpc
      port: 7340
      targetPort: grpc
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coordinator
spec:
  # A second replica would be a second cluster with a store of its own.
  replicas: 1
  serviceName: coordinator
  selector:
    matchLabels:
      app.kubernetes.io/component: coordinator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: coordinator
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: coordinator
          image: swarmsift
          # A node would otherwise keep an older image that had the same tag.
          imagePullPolicy: Always
          args:
            - coordinator
            - --state=/state
            - --credentials=/credentials/credentials.json
            - --listen=0.0.0.0:7340
            - --advertise=coordinator:7340
          ports:
            - name: grpc
              containerPort: 7340
          # A command, because Kubernetes' own gRPC probe does not speak TLS.
          startupProbe:
            exec:
              command: [swarmsift, health, --access=/state/access.json, --connect=127.0.0.1:7340]
            timeoutSeconds: 5
            periodSeconds: 5
            failureThreshold: 120
          readinessProbe:
            exec:
              command: [swarmsift, health, --access=/state/access.json, --connect=127.0.0.1:7340]
            timeoutSeconds: 5
          livenessProbe:
            exec:
              command: [swarmsift, health, --access=/state/access.json, --connect=127.0.0.1:7340]
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { cpu: "2" }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: state, mountPath: /state }
            - { name: credentials, mountPath: /credentials, readOnly: true }
      volumes:
        - name: credentials
          secret: { secretName: credentials, defaultMode: 0440 }
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
