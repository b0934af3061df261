#!/usr/bin/env bash
# Submits deploy/kubernetes to a real API server, with strict field validation and the "restricted"
# pod security standard. Then the real Job controller manages the workers. There is no node, so this
# script stands in for the kubelet: it runs real workers, and reports how they exit.
set -euo pipefail
tools=$PWD/target/ci-tools/kubernetes
if [[ ! -x $tools/bin/kube-apiserver ]]; then
  micromamba create --yes --quiet --prefix "$tools" --channel conda-forge \
    kubernetes-server kubernetes-client etcd
fi
source .ci/sandbox.sh
manifests=$PWD/deploy/kubernetes
corpus=$PWD/examples/train.jsonl.gz
export PATH=$tools/bin:$PWD/target/debug:$PATH
cd "$scratch"

openssl genrsa -out accounts.key 2048
token=$(openssl rand -hex 16)
echo "$token,admin,1,system:masters" >tokens.csv
etcd --data-dir etcd --unsafe-no-fsync >etcd.log 2>&1 &
kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --cert-dir=certs \
  --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
  --service-cluster-ip-range=10.96.0.0/24 --token-auth-file=tokens.csv \
  --service-account-issuer=check --service-account-key-file=accounts.key \
  --service-account-signing-key-file=accounts.key >apiserver.log 2>&1 &

export KUBECONFIG=$scratch/kubeconfig
cat >"$KUBECONFIG" <<CONF
clusters: [{name: check, cluster: {server: "https://127.0.0.1:6443", certificate-authority: certs/apiserver.crt}}]
users: [{name: check, user: {token: "$token"}}]
contexts: [{name: check, context: {cluster: check, user: check, namespace: check}}]
current-context: check
CONF
kube() { kubectl --cache-dir=cache --warnings-as-errors "$@"; }
await kube get --raw /readyz
kube-controller-manager --kubeconfig="$KUBECONFIG" --controllers=job-controller \
  --leader-elect=false --secure-port=0 >controller.log 2>&1 &
kube version
kube create namespace check
kube label namespace check pod-security.kubernetes.io/{enforce,warn}=restricted
kube create serviceaccount default

# The check must be able to fail: on an unknown field, and on a pod that may run as root.
for fault in 's/livenessProbe/livenesProbe/' '/runAsNonRoot/d'; do
  if sed "$fault" "$manifests/train.yaml" | kube apply --dry-run=server --validate=strict -f - &>fault.log; then
    echo "the server accepted the fault $fault" >&2
    exit 1
  fi
  grep --quiet -E 'unknown field|violate PodSecurity' fault.log
done

psrsm access --advertise psrsm-coordinator:7400 --output access.json
kube create secret generic psrsm-access --from-file=access.json
kube apply --validate=strict -f "$manifests"

# Prints the worker pods that have not ended, and fails unless there are this many.
live_pods() {
  local pods
  pods=$(kube get pods --selector=job-name=psrsm-workers --field-selector=status.phase=Pending \
    --output='jsonpath={.items[*].metadata.name}')
  [[ $(wc -w <<<"$pods") == "$1" ]] && echo "$pods"
}
workers_job() { kube get job psrsm-workers --output="jsonpath={.status.$1}"; }

# Arguments: a pod, and the process of its worker.
report_exit() {
  local code=0 phase=Succeeded
  wait "$2" || { code=$? phase=Failed; }
  echo "$1 exits with $code"
  kube patch pod "$1" --subresource=status --patch="status: {phase: $phase,
    containerStatuses: [{name: worker, state: {terminated: {exitCode: $code}}}]}"
}

start_worker() {
  psrsm worker --join access.json --address 127.0.0.1:7400 2>"$1.log" &
  worker=$!
  await grep --quiet 'waiting up to' "$1.log"
}

# A pod that was evicted or deleted is replaced, and does not count as a failure.
await live_pods 4
read -r evicted deleted _ < <(live_pods 4)
for pod in "$evicted" "$deleted"; do
  # Only a pod on a node gets time to exit.
  kube create --raw "/api/v1/namespaces/check/pods/$pod/binding" -f - \
    <<<"{\"metadata\": {\"name\": \"$pod\"}, \"target\": {\"name\": \"node\"}}"
done
kube create --raw "/api/v1/namespaces/check/pods/$evicted/eviction" -f - \
  <<<"{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"$evicted\"}}"
kube delete pod "$deleted" --wait=false
for pod in "$evicted" "$deleted"; do
  start_worker "$pod"
  kill -TERM "$worker"
  report_exit "$pod" "$worker"
done
await live_pods 4
[[ -z $(workers_job succeeded)$(workers_job failed) ]]

# The end of the run completes the job.
declare -A processes
for pod in $(live_pods 4); do
  start_worker "$pod"
  processes[$pod]=$worker
done
# The corpus arrives only once all have joined, since a worker that misses the run goes on waiting.
all_joined() { [[ $(grep --files-with-matches joined psrsm-workers-*.log | wc -l) == 4 ]]; }
{ await all_joined && cat "$corpus"; } | psrsm train - --output model --members 1 --features 20 \
  --workers 0 --listen 127.0.0.1:7400 --access access.json
for pod in "${!processes[@]}"; do
  report_exit "$pod" "${processes[$pod]}"
done
kube wait --for=condition=Complete --timeout=180s job/psrsm-workers
