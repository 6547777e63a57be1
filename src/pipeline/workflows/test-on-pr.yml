# Checks every flow against its baseline, in shards, and keeps one comment on the pull request up to date.
# Variables: QA_AGENT_GIT and QA_AGENT_REV (qa-agent's git address and commit), and DEFAULT_BASE_URL.
# A flow without a baseline is BLOCKED. Pictures compare only on the same system, so store each baseline from a
#   run here: download the artifact `report`, run `qa-agent baseline accept` on the run's folder, and commit.
name: Regression check

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: regression-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/qa-agent
          key: qa-agent-${{ runner.os }}-${{ vars.QA_AGENT_REV }}
      - name: Install qa-agent
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          QA_AGENT_GIT: ${{ vars.QA_AGENT_GIT }}
          QA_AGENT_REV: ${{ vars.QA_AGENT_REV }}
        run: |
          rustup update stable
          cargo +stable install qa-agent --locked \
            --git "${QA_AGENT_GIT:?set this variable of the repository}" --rev "${QA_AGENT_REV:?set this variable of the repository}"
      - name: Run this shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          BASE_URL: ${{ vars.DEFAULT_BASE_URL }}
          # The pipeline's flows may use this. Add your flows' secrets here too.
          UNIQUE: r${{ github.run_id }}a${{ github.run_attempt }}
        run: qa-agent run --all --check-regression --shard "$SHARD"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: .qa-agent/runs
          include-hidden-files: true
          overwrite: true

  verdict:
    needs: check
    # Not `!cancelled()`: a required check that is skipped counts as passed.
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      pull-requests: write
    steps:
      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/qa-agent
          key: qa-agent-${{ runner.os }}-${{ vars.QA_AGENT_REV }}
      - name: Install qa-agent
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          QA_AGENT_GIT: ${{ vars.QA_AGENT_GIT }}
          QA_AGENT_REV: ${{ vars.QA_AGENT_REV }}
        run: |
          rustup update stable
          cargo +stable install qa-agent --locked \
            --git "${QA_AGENT_GIT:?set this variable of the repository}" --rev "${QA_AGENT_REV:?set this variable of the repository}"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - name: Join the shards
        env:
          GITHUB_TOKEN: ${{ github.token }}
          TEAMS_WEBHOOK_URL: ${{ secrets.TEAMS_WEBHOOK_URL }}
        run: qa-agent report merge shards --junit results.xml --pr-comment ${TEAMS_WEBHOOK_URL:+--teams}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: |
            .qa-agent/runs
            results.xml
          include-hidden-files: true
          overwrite: true
