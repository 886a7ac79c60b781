# Plans a pull request, and deploys a push. The runner needs kubectl and rollbook, and the
# repository a secret KUBECONFIG with the contents of that file.
name: databases
on:
  pull_request:
    paths: [deploy/**]
  push:
    branches: [main]
    paths: [deploy/**]
permissions:
  contents: read
# A fix must not queue behind the wait for a broken rollout. Cancelling a wait changes nothing in the cluster.
concurrency:
  group: databases-${{ github.ref }}
  cancel-in-progress: true
jobs:
  deploy:
    runs-on: self-hosted
    timeout-minutes: 70
    steps:
      - uses: actions/checkout@v4
      - name: Log in
        env:
          CONTENTS: ${{ secrets.KUBECONFIG }}
        run: |
          umask 077
          printf '%s\n' "$CONTENTS" > "$RUNNER_TEMP/kubeconfig"
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"
      - name: Plan
        # To take a risk on purpose, add its kind, as in --allow Outage.
        run: rollbook plan -n databases -f deploy/ --gate
      - name: Apply and wait
        if: github.event_name == 'push'
        run: |
          kubectl apply -n databases -f deploy/
          exec rollbook wait -n databases -f deploy/ --verified --timeout 1h
