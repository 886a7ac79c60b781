#!/bin/sh
# Installs or upgrades a chart that holds a Druid or a MemgraphCluster, and succeeds only once that
# change runs on the expected build.
# Usage: [ALLOW=Outage,Downgrade] helm.sh RELEASE CHART NAMESPACE [--values FILE | --set KEY=VALUE]...
set -eu
release=${1:?name the release}
chart=${2:?name the chart}
namespace=${3:?name the namespace}
shift 3

# If helm fails here, rollbook finds no resource and fails too.
helm template "$release" "$chart" -n "$namespace" "$@" |
  rollbook plan -n "$namespace" -f - --gate ${ALLOW:+--allow "$ALLOW"}

# Without --wait, so that a cancelled job leaves no release pending, which would refuse the next upgrade.
helm upgrade --install "$release" "$chart" -n "$namespace" --reset-values "$@"

helm get manifest "$release" -n "$namespace" |
  rollbook wait -n "$namespace" -f - --verified --timeout "${TIMEOUT:-1h}"
