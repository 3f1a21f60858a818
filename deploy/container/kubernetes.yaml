# A gateway of three nodes. Put in the image that you built from the Dockerfile, and then:
#
#   kubectl apply -f kubernetes.yaml
#   kubectl exec axcrew-0 -- axcrew-node first
#   kubectl exec axcrew-1 -- axcrew-node join "$(kubectl exec axcrew-0 -- axcrew invite --role node)"
#   kubectl exec axcrew-2 -- axcrew-node join "$(kubectl exec axcrew-0 -- axcrew invite --role node)"
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: axcrew
spec:
  replicas: 3
  serviceName: axcrew-nodes
  # No node is ready without a majority, so none may wait for another.
  podManagementPolicy: Parallel
  # Time for a restarted node to catch up before the next one stops.
  minReadySeconds: 30
  selector:
    matchLabels: {app.kubernetes.io/name: axcrew}
  template:
    metadata:
      labels: {app.kubernetes.io/name: axcrew}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise each start would open the keys to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: axcrew}
      containers:
        - name: axcrew
          image: registry.example.com/axcrew:v1.2.3
          command: [axcrew-node, up]
          args: ["--url=https://$(POD).axcrew-nodes.$(NAMESPACE).svc:8765", --keep-size=10GiB]
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          ports:
            - {name: https, containerPort: 8765}
            - {name: nodes, containerPort: 8766}
          # There is no liveness probe, since an empty node listens only once it is told to.
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 4
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 25Gi}
---
# Gives each node its name, also before it is ready.
apiVersion: v1
kind: Service
metadata:
  name: axcrew-nodes
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: axcrew}
  ports:
    - {name: https, port: 8765}
    - {name: nodes, port: 8766}
---
# For devices and people. To let them in from outside, make it a LoadBalancer, and pair with --gateway.
apiVersion: v1
kind: Service
metadata:
  name: axcrew
spec:
  selector: {app.kubernetes.io/name: axcrew}
  ports:
    - {name: https, port: 8765}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: axcrew
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: axcrew}
