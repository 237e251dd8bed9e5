# Set the image, the broker and the topics, then: kubectl apply -f deploy/kubernetes.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: streamnb
data:
  STREAMNB_BOOTSTRAP: kafka:9092
  STREAMNB_LABELED: labeled
  STREAMNB_UNLABELED: unlabeled
  STREAMNB_OUTPUT: predictions
  STREAMNB_MEMORY: 256MB # The container's memory below must stay 1 GB above this.
---
apiVersion: v1
kind: Service
metadata:
  name: streamnb
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: streamnb }
  ports:
    - { name: http, port: 8080, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: streamnb
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: streamnb }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: streamnb
spec:
  serviceName: streamnb
  replicas: 2 # Workers beyond the unlabeled topic's partitions stand by.
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: streamnb }
  template:
    metadata:
      labels: { app.kubernetes.io/name: streamnb }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8080" }
    spec:
      # A stop waits up to delivery.timeout.ms (120 s) for the broker, and then checkpoints.
      terminationGracePeriodSeconds: 150
      enableServiceLinks: false # They would add STREAMNB_* variables, which are options.
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: streamnb:0.1.0
          envFrom:
            - configMapRef: { name: streamnb }
            # STREAMNB_HTTP_TOKEN, and STREAMNB_PROPERTY for Kafka's credentials.
            - secretRef: { name: streamnb, optional: true }
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 15
            timeoutSeconds: 5
            failureThreshold: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: "1", memory: 1280Mi }
            limits: { memory: 1280Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /data }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: scratch
          emptyDir: { sizeLimit: 256Mi }
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          # Three checkpoints, a fourth being written and a base model, each up to STREAMNB_MEMORY.
          # --feedback needs its index besides.
          requests: { storage: 2Gi }
