#!/bin/sh
# The manifests in examples/, on a real API server, kubelet and containerd.
# shellcheck source=t/nested/system.sh
. "$(dirname "$0")/system.sh"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
need containerd firecracker
# shellcheck source=t/nested/containers.sh
. "$top/t/nested/containers.sh"
# shellcheck source=t/nested/cluster.sh
. "$top/t/nested/cluster.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

examples=/usr/share/doc/fcvm/examples
core=/api/v1/namespaces/default
job=/apis/batch/v1/namespaces/default/jobs

check "a cluster starts" start_cluster
[ "$test_failures" = 0 ] || bail_out "there is no cluster"

# The instructions at the top of a manifest, but for the last, which apply() stands for.
follow_instructions() {
	sed -n 's/^#   //p' "$examples/kubernetes-$1.yaml" | sed '$d' | sh -e
	kubectl create --dry-run=client -o json -f "$examples/kubernetes-$1.yaml" >"$1.json"
}

# apply NAME FILTER: the manifest, with its marked group, and with what this small node can give.
# In the filter, `pod` is the pod's spec and `main` its container.
apply() {
	jq --argjson group "$(stat -c %g /dev/kvm)" --arg tools "$scratch/tools" '
		def pod: .spec.template.spec;
		def main: pod.containers[0];
		def setenv(name; value): (main.env[] | select(.name == name)).value = value;
		def mount(name; path; at): pod.volumes += [{name: name, hostPath: {path: path}}] |
			main.volumeMounts += [{name: name, mountPath: at}];
		if .spec.template then pod.securityContext.supplementalGroups = [$group] |
			main.resources.requests = {cpu: "200m", memory: "100Mi"} | mount("tools"; $tools; "/tools") | '"$2"'
		else . end' "$1.json" | kubectl apply -f -
}

explain() {
	kubectl get pods -o wide
	kubectl get events | tail -n 8
	tail -qn 3 /var/log/pods/*/*/*.log
	false
}

ready_are() {
	kube "$core/pods?labelSelector=app=fcvm" >pods &&
		holds pods "[.[0].items[] | select(.status.containerStatuses[0].ready)] | length == $1" 2>/dev/null
}

restricted() {
	kubectl label namespace default pod-security.kubernetes.io/warn=restricted
	kubectl apply --dry-run=server -f $examples/kubernetes-serve.yaml -f $examples/kubernetes-job.yaml 2>warnings
	is "$(sed 's/ (.*)$//' warnings | uniq)" 'Warning: would violate PodSecurity "restricted:latest": forbidden AppArmor profile'
	exits 1 grep '), ' warnings
}
check "the manifests are valid as they stand, and restricted but for AppArmor" restricted

serves() {
	follow_instructions serve
	apply serve "setenv(\"BUILD_OPTIONS\"; \"$tiny_options\") | main.args += [\"--prepared=0\"]"
	eventually 900 ready_are 2 || explain
	kube $core/services/fcvm | jq -r '"http://\(.spec.clusterIP):9333"' >service
	eventually 300 curl -fsm 10 "$(cat service)/healthz"
}
check "the autoscaler starts two pods, which bake, become ready, and answer at the Service" serves
api=$(cat service)
token=$(cut -d' ' -f2 tokens)

from_both_pods() {
	lease -H 'Host: fcvm.default.svc:9333' >line
	pod=$(jq -r '.clone.cdp | split("/")[2] | rtrimstr(":9333")' line)
	if [ -e "lease-$pod" ]; then api=http://$pod:9333 release line; else mv line "lease-$pod"; fi
	[ "$(find . -name 'lease-*' | wc -l)" = 2 ]
}

leases() {
	is "$(status_of -X POST "$api/leases")" 401
	eventually 300 from_both_pods
	is "$(echo lease-*)" "$(jq -r '"lease-" + .items[].status.podIP' pods | sort | xargs)"
	cat lease-* | claim
	is_jailed "$(pgrep -nx firecracker)"
}
check "with the Secret's token, the Service gives leases whose URLs lead to their own pods" leases

is_gone() {
	! kube "$1" >/dev/null
}

drains() {
	name=$(jq -r '.items[0].metadata.name' pods)
	pod=$(jq -r '.items[0].status.podIP' pods)
	kube "$core/pods/$name" -X DELETE >/dev/null
	eventually 300 sh -c "curl -s -w '%{http_code}' http://$pod:9333/healthz | grep -q '503\$'"
	eventually 120 sh -c "nft list table ip kube-proxy | grep -q 'dnat to' && ! nft list table ip kube-proxy | grep 'numgen' | grep -qF $pod/"
	for _ in 1 2 3 4; do
		curl -fsS "$api/healthz"
	done
	claim <"lease-$pod"
	api=http://$pod:9333 release "lease-$pod"
	eventually 300 is_gone "$core/pods/$name"
	eventually 600 ready_are 2 || explain
}
check "a deleted pod leaves the Service, keeps its lease until that ends, and is replaced" drains

# doctor_in NAME FILTER: runs doctor in a pod like those that serve, but for the filter, into "log".
doctor_in() {
	jq --arg name "$1" --argjson group "$(stat -c %g /dev/kvm)" 'select(.kind == "Deployment").spec.template.spec |
		.restartPolicy = "Never" | .securityContext.supplementalGroups = [$group] |
		.containers[0] |= (.resources.requests = {cpu: "10m", memory: "10Mi"} | .args = ["fc-golden", "doctor"]) |
		'"$2"' | {metadata: {name: $name}, spec: .}' serve.json |
		kube $core/pods -H 'Content-Type: application/json' -d @- >/dev/null
	eventually 300 kube_says "$core/pods/$1" '.status.phase == "Failed" or .status.phase == "Succeeded"' || explain
	kube "$core/pods/$1/log" >log
}

remedies() {
	kube /apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/fcvm -X DELETE >/dev/null
	kube /apis/apps/v1/namespaces/default/deployments/fcvm -X DELETE >/dev/null
	for file in lease-*; do
		api=http://${file#lease-}:9333 release "$file" -m 5 || :
	done
	doctor_in default-seccomp '.securityContext.seccompProfile = {type: "RuntimeDefault"} | del(.securityContext.supplementalGroups)'
	has log "give the pod securityContext.seccompProfile: {type: Localhost"
	has log "give the pod securityContext.supplementalGroups: [$(stat -c %g /dev/kvm)]"
	doctor_in default-apparmor 'del(.securityContext.appArmorProfile, .containers[0].resources.limits["devices.kubevirt.io/kvm"])'
	has log "give the pod securityContext.appArmorProfile: {type: Unconfined}"
	has log "not given /dev/kvm; give the pod a device plugin's resource"
}
check "in a pod, doctor names the field that is missing" remedies

# The tiny guest has no browser, so this stands for fc-cdp-shot. The first part stalls after three.
cat >tools/shot <<'EOF'
#!/bin/sh
/tools/claim | jq -c --unbuffered 'if .error then . else .shot = {status: 200} end' |
	while read -r line; do
		printf '%s\n' "$line"
		[ "$2" != part-0 ] || [ "$(wc -l <part-0/attempts.jsonl)" != 3 ] || exec sleep 9999
	done
EOF
chmod +x tools/shot

job_is_over() {
	kube_says "$job/$1" 'any(.status.conditions[]?; .type == "Complete" or .type == "Failed")'
}

has_lines() {
	[ -f "$1" ] && [ "$(wc -l <"$1")" = "$2" ]
}

# create PATH: its input, as JSON.
create() {
	kube "$1" -H 'Content-Type: application/json' -d @- >/dev/null
}

resumes() {
	install -d -o 1000 results
	jq -n --arg path "$scratch/results" '{metadata: {name: "results"}, spec: {capacity: {storage: "20Gi"},
		accessModes: ["ReadWriteMany"], hostPath: {path: $path}}}' | create /api/v1/persistentvolumes
	{ echo URL && seq -f "http://$public/%g" 24 && echo "http://$public/2"; } >urls.txt
	follow_instructions job
	apply job "setenv(\"BUILD_OPTIONS\"; \"$tiny_options\") | mount(\"shot\"; \$tools + \"/shot\"; \"/usr/local/bin/fc-cdp-shot\")"
	eventually 900 has_lines results/part-0/attempts.jsonl 3 || explain
	lost=$(kube "$core/pods?labelSelector=batch.kubernetes.io/job-completion-index=0" |
		jq -r '.items[] | select(.status.phase != "Failed").metadata.name')
	kube "$core/pods/$lost?gracePeriodSeconds=1" -X DELETE >/dev/null
	eventually 900 job_is_over fcvm-list || explain
	# On this slow node, runc now and then fails before it has run anything of ours.
	unborn=$(kube $core/pods | jq '[.items[].status.containerStatuses[]? | select(.state.terminated.reason == "StartError")] | length')
	kube_says $job/fcvm-list ".status | .succeeded == 4 and .failed == 1 + $unborn" || explain
	for file in results attempts; do
		cat results/part-*/$file.jsonl >"$file.jsonl"
		is "$(jq -r 'select(.shot and .error == null).url' "$file.jsonl" | sort)" "$(grep ^http urls.txt | sort -u)"
	done
	holds results.jsonl 'length == 24'
	holds results/part-0/results.jsonl 'map(.seq) == [1, 5, 9, 13, 17, 21]'
}
check "a Job whose pod is killed part-way ends with one good result for every URL" resumes

real_page() {
	echo '{"metadata": {"name": "inner"}, "spec": {"clusterIP": "10.96.0.200", "ports": [{"port": 8000}]}}' | create $core/services
	echo '{"metadata": {"name": "inner", "labels": {"kubernetes.io/service-name": "inner"}}, "addressType": "IPv4",
		"ports": [{"name": "", "port": 8000}], "endpoints": [{"addresses": ["10.244.0.1"]}]}' |
		create /apis/discovery.k8s.io/v1/namespaces/default/endpointslices
	inner="10.96.0.200 10.244.0.1 $private $node"
	# shellcheck disable=SC2086
	write_page $public $inner
	rm -r results/*
	mkdir -p $real_home
	chown -hR 1000:1000 $real_home
	jq -n --arg url "http://$public:8000/" '{data: {"urls.txt": $url}}' |
		kube $core/configmaps/fcvm-urls -X PATCH -H 'Content-Type: application/merge-patch+json' -d @- >/dev/null
	apply job ".metadata.name = \"real\" | .spec.completions = 1 | setenv(\"PARTS\"; \"1\") |
		setenv(\"BUILD_OPTIONS\"; \"$real_options\") | setenv(\"NET_OPTIONS\"; \"--contacts\") |
		setenv(\"SHOT_OPTIONS\"; \"--format jpeg,text --timeout 15m\") |
		pod.volumes[0] = {name: \"home\", hostPath: {path: \"$real_home\"}}"

	# The pod itself reaches each of them.
	eventually 1800 test -e results/part-0/lock || explain
	pod=$(pgrep -nx tini)
	for address in $inner; do
		nsenter --net="/proc/$pod/ns/net" curl -fsSm 60 -o /dev/null "http://$address:8000/"
	done
	eventually 1800 job_is_over real || explain
	kube_says $job/real '.status.succeeded == 1' || explain
	holds results/part-0/results.jsonl '.[0] | .shot.title == "A page in a microVM" and .clone.vmm == "firecracker"'
	cp "results/$(jq -r .shot.files.jpeg results/part-0/results.jsonl)" "$FCVM_TEST_PICTURES/kubernetes.jpg"
	# shellcheck disable=SC2086
	only_public_was_reached results/part-0/results.jsonl $inner
}
check "a real page comes out of a pod, and reaches no Service, pod or node" real_page

done_testing
