# A Pleach host in a cluster. UNTRIED: this manifest has never been applied.
#
#   kubectl create secret generic pleach-keys --from-literal=ANTHROPIC_API_KEY=…   # optional
#   kubectl apply -f build/host/kubernetes.yaml
#   pleach --via "kubectl exec -i pleach-0 --"
#
# There is no Service, since the host opens no port beyond its own loopback. Whoever may exec in the pod may use it.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: pleach
spec:
  # One host owns one data folder.
  replicas: 1
  serviceName: pleach
  selector:
    matchLabels: { app: pleach }
  template:
    metadata:
      labels: { app: pleach }
    spec:
      # Agents' commands get no way into the cluster's API.
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: host
          # Built from the Dockerfile beside this file, and pushed where your cluster can pull it.
          image: pleach-host
          imagePullPolicy: IfNotPresent
          envFrom:
            - secretRef: { name: pleach-keys, optional: true }
          resources:
            requests: { cpu: '4', memory: 8Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: home, mountPath: /home/node }
  volumeClaimTemplates:
    - metadata: { name: home }
      spec:
        # Block storage: SQLite's lock decides who owns the data, and network file systems do not keep it reliably.
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 50Gi }
