# fc-clone serve on Kubernetes, at http://fcvm:9333. fcvm-container(7) says what the nodes need.
# Change the lines that are marked, and then:
#
#   echo "first $(openssl rand -hex 16)" >tokens
#   kubectl create secret generic fcvm-tokens --from-file=tokens
#   kubectl apply -f kubernetes-serve.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: fcvm}
spec:
  selector:
    matchLabels: {app: fcvm}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  progressDeadlineSeconds: 1800
  template:
    metadata:
      labels: {app: fcvm}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 630 # longer than --ttl, so that no lease is cut short
      securityContext:
        runAsNonRoot: true
        supplementalGroups: [993] # CHANGE: the group of /dev/kvm on your nodes
        seccompProfile: {type: Localhost, localhostProfile: fcvm-seccomp.json}
        appArmorProfile: {type: Unconfined} # the runtime's own forbids the jail's mounts
      containers:
        - name: fcvm
          image: localhost/fcvm # CHANGE: where you pushed it
          imagePullPolicy: IfNotPresent
          args:
            - --tokens=/etc/fcvm/tokens
            - --advertise=$(POD_IP):9333 # a lease's URL leads past the Service, to its own pod
            - --deny=$(NODE_IP)
            - --host=fcvm
            - --host=fcvm.$(NAMESPACE)
            - --host=fcvm.$(NAMESPACE).svc
            - --host=fcvm.$(NAMESPACE).svc.cluster.local
            - --ttl=10m
            - --prepared=2
          env:
            - {name: BUILD_OPTIONS, value: --accel kvm}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: NODE_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          ports:
            - {name: http, containerPort: 9333}
          resources: # these decide how many leases a pod takes
            limits:
              cpu: 2
              memory: 6Gi
              devices.kubevirt.io/kvm: 1
              devices.kubevirt.io/tun: 1
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          startupProbe: # the port opens once the golden is baked
            tcpSocket: {port: http}
            periodSeconds: 2
            failureThreshold: 900
          readinessProbe:
            httpGet: {port: http, path: /healthz}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe: # a restart also mends a golden that cannot be restored
            httpGet: {port: http, path: /healthz}
            periodSeconds: 20
            timeoutSeconds: 20
          lifecycle:
            preStop: # a draining server refuses requests, so first let the Service forget it
              sleep: {seconds: 10}
          volumeMounts:
            - {name: home, mountPath: /var/lib/fcvm}
            - {name: tmp, mountPath: /tmp}
            - {name: tokens, mountPath: /etc/fcvm, readOnly: true}
      volumes:
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: tokens, secret: {secretName: fcvm-tokens}}
---
apiVersion: v1
kind: Service
metadata: {name: fcvm}
spec:
  selector: {app: fcvm}
  ports:
    - {name: http, port: 9333, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: fcvm}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: fcvm}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: fcvm}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: fcvm}
