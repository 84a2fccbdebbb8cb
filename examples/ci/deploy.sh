#!/usr/bin/env bash
# Usage: deploy.sh STACK FILE [OUTPUT]
# Deploys with the AWS CLI alone, waits for this upload's own report, and prints the value of the output.
# It needs the deployer policy, and UPDRAFT_BUCKET. It exits 0 only if the run succeeded.
set -euo pipefail
stack=${1:?give the name of a stack} file=${2:?give a template or a deployment file} output=${3:-}
fail() { echo "error: $*" >&2; exit 1; }

# The bucket's name can be guessed, so each call says who must own it.
account=$(aws sts get-caller-identity --query Account --output text)
bucket=(--bucket "${UPDRAFT_BUCKET:?name the bucket of the installation}" --expected-bucket-owner "$account")

# The report is named after the upload's version, so no other job's can be taken for it.
version=$(aws s3api put-object "${bucket[@]}" --key "deploy/$stack.yaml" --body "$file" --query VersionId --output text)
key=reports/$stack/runs/$version.json
report=$(mktemp)
trap 'rm -f "$report"' EXIT
until problem=$(aws s3api get-object "${bucket[@]}" --key "$key" "$report" 2>&1 >/dev/null); do
	[[ $problem == *NoSuchKey* ]] || fail "$problem"
	((SECONDS < ${UPDRAFT_WAIT_SECONDS:-3600})) || fail "there is no s3://$UPDRAFT_BUCKET/$key yet. The run may still be going."
	sleep 2
done

# A report has one member to a line, indented by two spaces a level. With jq: jq -r .status, jq -r ".outputs.$output".
status=$(sed -n 's/^  "status": "\(.*\)",$/\1/p' "$report")
if [[ $status != succeeded ]]; then
	cat "$report" >&2
	fail "the deploy of $stack ended as $status"
fi
if [[ -n $output ]]; then
	quoted=$(sed -n '/^  "outputs": {$/,/^  }/s/^    "'"$output"'": \(".*"\),\{0,1\}$/\1/p' "$report")
	[[ -n $quoted ]] || fail "$stack has no output $output"
	value=${quoted:1:${#quoted}-2}
	printf '%b\n' "${value//\\\"/\"}"
fi
