# Takes a ticket through qa-agent's five stages. It belongs in the repository that holds the flows.
# Variables: QA_AGENT_GIT and QA_AGENT_REV (qa-agent's git address and commit), DEFAULT_BASE_URL,
#   DEFAULT_QASE_PROJECT, LLM_PROVIDER and LLM_MODEL.
# Secrets: those under `env` below. Jira, Qase and Teams stay off without theirs. Without CROSS_REPO_TOKEN,
#   the repository's settings must let GitHub Actions create pull requests.
# It tests what the address serves, so deploy the change there first.
name: QA pipeline

on:
  workflow_dispatch:
    inputs:
      jira_key:
        description: The ticket's key
        required: true
      project_code:
        description: The Qase project, in place of DEFAULT_QASE_PROJECT
      base_url:
        description: The app's address, in place of DEFAULT_BASE_URL
      llm_provider:
        description: The model's provider, in place of LLM_PROVIDER
  repository_dispatch:
    types: [qa-pipeline]

permissions:
  contents: write
  pull-requests: write

# Two runs for one ticket could each miss what the other is writing.
concurrency:
  group: qa-pipeline-${{ inputs.jira_key || github.event.client_payload.jira_key }}

jobs:
  pipeline:
    runs-on: ubuntu-latest
    timeout-minutes: 90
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
      - name: Run the pipeline
        # What an event says reaches the shell only through `env`, and so never as code.
        env:
          TICKET: ${{ inputs.jira_key || github.event.client_payload.jira_key }}
          PULL_REQUEST: ${{ github.event.client_payload.pull_request }}
          DEFAULT_BASE_URL: ${{ inputs.base_url || vars.DEFAULT_BASE_URL }}
          DEFAULT_QASE_PROJECT: ${{ inputs.project_code || vars.DEFAULT_QASE_PROJECT }}
          LLM_PROVIDER: ${{ inputs.llm_provider || vars.LLM_PROVIDER }}
          LLM_MODEL: ${{ vars.LLM_MODEL }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          JIRA_API_TOKEN: ${{ secrets.JIRA_API_TOKEN }}
          JIRA_EMAIL: ${{ secrets.JIRA_EMAIL }}
          JIRA_CLOUD_ID: ${{ secrets.JIRA_CLOUD_ID }}
          QASE_API_TOKEN: ${{ secrets.QASE_API_TOKEN }}
          CROSS_REPO_TOKEN: ${{ secrets.CROSS_REPO_TOKEN }}
          GITHUB_TOKEN: ${{ github.token }}
          TEAMS_WEBHOOK_URL: ${{ secrets.TEAMS_WEBHOOK_URL }}
          # For each secret that tickets may use, add it here and a `--secret NAME` below.
        run: qa-agent pipeline run ${PULL_REQUEST:+"--pr-comment=$PULL_REQUEST"} -- "$TICKET"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: qa-pipeline
          path: |
            .qa-agent/pipeline
            .qa-agent/runs
          include-hidden-files: true
