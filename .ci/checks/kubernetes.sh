#!/usr/bin/env bash
# Submits deploy/kubernetes to a real API server, with strict field validation and the "restricted"
# pod security standard. There is no node, so nothing runs.
set -euo pipefail
tools=$PWD/target/ci-tools/kubernetes
if [[ ! -x $tools/bin/kube-apiserver ]]; then
  micromamba create --yes --quiet --prefix "$tools" --channel conda-forge \
    kubernetes-server kubernetes-client etcd
fi
source .ci/sandbox.sh
manifests=$PWD/deploy/kubernetes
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

kube() {
  kubectl --server=https://127.0.0.1:6443 --certificate-authority=certs/apiserver.crt \
    --token="$token" --cache-dir=cache --namespace=check --warnings-as-errors "$@"
}
await kube get --raw /readyz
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
