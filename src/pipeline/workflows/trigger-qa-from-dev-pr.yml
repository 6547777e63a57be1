# Asks the repository that holds the flows to run the pipeline for a pull request's ticket. It belongs in the app's repository.
# Variables: QA_AGENT_GIT and QA_AGENT_REV (qa-agent's git address and commit), QA_REPO (the other repository's
#   owner/name), and optionally JIRA_PROJECTS (such as SHOP,PAY).
# Secret: QA_DISPATCH_TOKEN, which may write QA_REPO's contents. The pipeline answers with a comment by its own CROSS_REPO_TOKEN.
name: Ask for QA

on:
  pull_request:
    types: [opened, synchronize, reopened]

permissions: {}

jobs:
  ask:
    # A fork's pull request gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 30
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
      - name: Ask for the pipeline
        # What an event says reaches the shell only through `env`, and so never as code.
        env:
          TITLE: ${{ github.event.pull_request.title }}
          BRANCH: ${{ github.head_ref }}
          BODY: ${{ github.event.pull_request.body }}
          NUMBER: ${{ github.event.pull_request.number }}
          JIRA_PROJECTS: ${{ vars.JIRA_PROJECTS }}
          QA_REPO: ${{ vars.QA_REPO }}
          GH_TOKEN: ${{ secrets.QA_DISPATCH_TOKEN }}
        run: |
          key=$(qa-agent pipeline key --title="$TITLE" --branch="$BRANCH" --body="$BODY") || {
            [ $? = 1 ]
            echo "This pull request names no ticket, so no pipeline runs." >> "$GITHUB_STEP_SUMMARY"
            exit 0
          }
          gh api "repos/${QA_REPO:?set this variable of the repository}/dispatches" -f event_type=qa-pipeline \
            -f "client_payload[jira_key]=$key" -f "client_payload[pull_request]=$GITHUB_REPOSITORY#$NUMBER"
          echo "Asked $QA_REPO for the pipeline of $key." >> "$GITHUB_STEP_SUMMARY"
