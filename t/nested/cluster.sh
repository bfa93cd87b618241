# shellcheck shell=sh disable=SC2034,SC2154
# A Kubernetes cluster of one node, on the emulated host. Source it after containers.sh.

[ -x "$top/kubernetes/kubelet" ] || skip_all "there is no Kubernetes; see t/nested/stage-containers.sh"
cluster=/var/tmp/cluster
export KUBECONFIG=$cluster/config PATH="$cluster/bin:$PATH"

# kube PATH [CURL-OPTION...]: asks the API server, in far less time than kubectl takes to start.
kube() {
	kube_path=$1
	shift
	curl -fs -m 120 --cacert $cluster/cert -H "Authorization: Bearer $(cut -d, -f1 $cluster/users)" "$@" \
		"https://127.0.0.1:6443$kube_path"
}

# kube_says PATH FILTER
kube_says() {
	kube "$1" | jq -e "$2" >/dev/null
}

# daemon PROGRAM ARGUMENT...: its log is kept. Go collects less garbage, to spare the one slow CPU.
daemon() {
	systemd-run --quiet --collect --unit="cluster-$1" -E GOGC=300 -p StandardOutput="file:$cluster/$1.log" \
		"$(command -v env)" PATH="$PATH" "$@"
	at_exit systemctl kill --signal=KILL "cluster-$1"
	at_exit cp "$cluster/$1.log" "$FCVM_RECORDS"
}

write_settings() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=cluster \
		-addext "subjectAltName=IP:127.0.0.1" -keyout $cluster/key -out $cluster/cert 2>/dev/null
	secret=$(openssl rand -hex 16)
	echo "$secret,admin,1,system:masters" >$cluster/users
	cat >"$KUBECONFIG" <<-EOF
		{"apiVersion": "v1", "kind": "Config", "current-context": "it",
		 "clusters": [{"name": "it", "cluster": {"server": "https://127.0.0.1:6443", "certificate-authority": "$cluster/cert"}}],
		 "users": [{"name": "it", "user": {"token": "$secret"}}],
		 "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}]}
	EOF
	cat >$cluster/kubelet <<-EOF
		{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "cgroupDriver": "cgroupfs",
		 "address": "127.0.0.1", "authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}},
		 "authorization": {"mode": "AlwaysAllow"}, "tlsCertFile": "$cluster/cert", "tlsPrivateKeyFile": "$cluster/key",
		 "resolvConf": "", "runtimeRequestTimeout": "10m", "localStorageCapacityIsolation": false,
		 "makeIPTablesUtilChains": false}
	EOF
	mkdir -p /etc/cni/net.d /var/lib/kubelet/seccomp
	# The first in the folder is taken, and Podman has one there.
	cat >/etc/cni/net.d/10-pods.conflist <<-EOF
		{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "pods", "isGateway": true,
		 "ipam": {"type": "host-local", "subnet": "10.244.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
	EOF
	cat >/etc/containerd/config.toml <<-EOF
		version = 2
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "localhost/pause:latest"
		cni.bin_dir = "/usr/lib/cni"
	EOF
	cp /usr/share/doc/fcvm/examples/fcvm-seccomp.json /var/lib/kubelet/seccomp
}

# Every pod needs a process that only holds its namespaces.
import_images() {
	systemctl set-environment GODEBUG="$GODEBUG"
	systemctl restart containerd
	tar -cC /usr/bin busybox | podman import -qc 'ENTRYPOINT ["/busybox", "sleep", "999999"]' - localhost/pause
	podman save -q localhost/pause | ctr -n k8s.io images import -
	ctr -n k8s.io images import "$archive"
}

start_control_plane() {
	daemon etcd --data-dir $cluster/etcd --unsafe-no-fsync --heartbeat-interval 1000 --election-timeout 5000 --log-level error
	daemon kube-apiserver --etcd-servers http://127.0.0.1:2379 --service-cluster-ip-range 10.96.0.0/24 \
		--tls-cert-file $cluster/cert --tls-private-key-file $cluster/key --token-auth-file $cluster/users \
		--service-account-key-file $cluster/cert --service-account-signing-key-file $cluster/key \
		--service-account-issuer cluster --kubelet-preferred-address-types Hostname --request-timeout 5m \
		--disable-admission-plugins ServiceAccount,TaintNodesByCondition --enable-priority-and-fairness=false
	eventually 600 kube /readyz
	for_one="--kubeconfig $KUBECONFIG --leader-elect=false --secure-port 0"
	# shellcheck disable=SC2086
	daemon kube-controller-manager $for_one --controllers "$(printf %s-controller, deployment replicaset job \
		endpointslice persistentvolume-binder horizontal-pod-autoscaler disruption garbage-collector | sed 's/,$//')"
	# shellcheck disable=SC2086
	daemon kube-scheduler $for_one
}

start_node() {
	daemon kubelet --kubeconfig "$KUBECONFIG" --config $cluster/kubelet --node-ip "$node" --housekeeping-interval 5m
	daemon kube-proxy --kubeconfig "$KUBECONFIG" --proxy-mode nftables --conntrack-max-per-core 0
	eventually 600 test -S /var/lib/kubelet/device-plugins/kubelet.sock
	daemon generic-device-plugin --domain devices.kubevirt.io --listen 127.0.0.1:8080 \
		--device '{"name": "kvm", "groups": [{"count": 100, "paths": [{"path": "/dev/kvm"}]}]}' \
		--device '{"name": "tun", "groups": [{"count": 100, "paths": [{"path": "/dev/net/tun"}]}]}'
	eventually 600 kube_says /api/v1/nodes/nested \
		'.status.allocatable | .["devices.kubevirt.io/kvm"] == "100" and .["devices.kubevirt.io/tun"] == "100"'
}

start_cluster() {
	mkdir -p $cluster
	cp -r "$top/kubernetes" $cluster/bin
	write_settings
	import_images
	start_control_plane
	start_node
}
