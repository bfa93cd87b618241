# Captures a list of URLs on Kubernetes, in four parts. fcvm-container(7) says what the nodes need.
# Change the lines that are marked, and then:
#
#   kubectl create configmap fcvm-urls --from-file=urls.txt
#   kubectl apply -f kubernetes-job.yaml
#
# The volume gets a folder for each part, with the pictures and a results.jsonl that has one line for
# each URL. If a pod is lost, the next goes on from where it was. A page that fails is tried once
# more; if it fails again, the other pages are finished, and the Job fails.
# Empty the volume before another list.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: fcvm-results}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: batch/v1
kind: Job
metadata: {name: fcvm-list}
spec:
  completionMode: Indexed
  completions: 4 # the same as PARTS below
  parallelism: 4
  backoffLimitPerIndex: 5
  podFailurePolicy:
    rules:
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
      - {action: FailIndex, onExitCodes: {operator: In, values: [10]}}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        supplementalGroups: [993] # CHANGE: the group of /dev/kvm on your nodes
        seccompProfile: {type: Localhost, localhostProfile: fcvm-seccomp.json}
        appArmorProfile: {type: Unconfined} # the runtime's own forbids the jail's mounts
      containers:
        - name: fcvm
          image: localhost/fcvm # CHANGE: where you pushed it
          imagePullPolicy: IfNotPresent
          workingDir: /results
          env:
            - {name: PARTS, value: "4"}
            - {name: BUILD_OPTIONS, value: --accel kvm}
            - {name: NET_OPTIONS, value: ""}
            - {name: SHOT_OPTIONS, value: "--format jpeg,html"}
            - {name: NODE_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
          args:
            - sh
            - -efc
            - |
              part=part-$JOB_COMPLETION_INDEX
              mkdir -p $part
              # A pod that was given up for lost may still be running.
              exec 9>$part/lock
              flock 9

              # A bad line of the list becomes a line with an error, in one of the parts.
              fc-golden use default --urls /list/urls.txt >/tmp/all || [ $? = 1 ]
              [ -s /tmp/all ] || { echo "the list has no URL" >&2; exit 10; }
              jq -cs "unique_by(.url // .line) | sort_by(.seq)[] |
                  select((.seq - 1) % $PARTS == $JOB_COMPLETION_INDEX)" /tmp/all >/tmp/mine
              [ -s /tmp/mine ] || exit 0

              capture() {
                  fc-netslot --deny "$NODE_IP" $NET_OPTIONS </tmp/mine |
                      fc-clone --skip-done $part/attempts.jsonl |
                      fc-cdp-shot -d $part $SHOT_OPTIONS >>$part/attempts.jsonl
              }
              status=0
              capture || :
              capture || status=$?

              # Each URL's last attempt, in the order of the list.
              jq -cnR '[inputs | fromjson?] | INDEX(.url // .line) | map(.) | sort_by(.seq)[]' \
                  $part/attempts.jsonl >$part/results.new
              mv $part/results.new $part/results.jsonl
              [ $status != 1 ] || exit 10
              exit $status
          resources: # these decide how many pages a pod takes at once
            limits:
              cpu: 4
              memory: 4Gi
              devices.kubevirt.io/kvm: 1
              devices.kubevirt.io/tun: 1
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /var/lib/fcvm}
            - {name: tmp, mountPath: /tmp}
            - {name: list, mountPath: /list, readOnly: true}
            - {name: results, mountPath: /results}
      volumes:
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: list, configMap: {name: fcvm-urls}}
        - {name: results, persistentVolumeClaim: {claimName: fcvm-results}}
