name: Schema

on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: schema

jobs:
  refresh:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    # The repository must also let GitHub Actions create pull requests, in its settings.
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 22

      - name: Regenerate the tables
        id: tables
        shell: bash
        run: |
          make --silent schema | tee "$RUNNER_TEMP/report.md"
          # A new version of a source that changes no fact is not worth a review.
          if [ -n "$(git status --porcelain -- . ':!schema/table/sources.txt')" ]; then
            git add --all
            echo "changed=true" >> "$GITHUB_OUTPUT"
          fi

      # A pull request that a workflow opens starts no other workflow, so the checks run here.
      - name: Check
        id: check
        if: steps.tables.outputs.changed
        continue-on-error: true
        run: .ci/run

      - name: Open or update the pull request
        if: steps.tables.outputs.changed
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: schema-refresh
          OUTCOME: ${{ steps.check.outcome }}
          RUN: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git commit -m "Refresh the schema table" -m "AWS's resource schemas have changed."
          gh auth setup-git
          git push --force origin "HEAD:refs/heads/$BRANCH"
          body="$RUNNER_TEMP/body.md"
          printf 'Checks: %s. The [run](%s) has the whole report.\n\n' "$OUTCOME" "$RUN" > "$body"
          head -c 60000 "$RUNNER_TEMP/report.md" >> "$body"
          if [ "$(gh pr list --head "$BRANCH" --json number --jq length)" = 0 ]; then
            gh pr create --head "$BRANCH" --base "$GITHUB_REF_NAME" --title "Refresh the schema table" --body-file "$body"
          else
            gh pr edit "$BRANCH" --body-file "$body"
          fi
