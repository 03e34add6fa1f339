{# `x` writes an expression of the workflow's, whose braces are also this template's. #}
{% macro x(expression) %}{{ "${{ " ~ expression ~ " }}" }}{% endmacro %}
{% set is_github = forge == "github" %}
{% set token = "GH_TOKEN" if is_github else "GITEA_TOKEN" %}
{% macro get_ralph(condition) %}
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, persist-credentials: false}
{{ condition }}      - uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/ralph
          key: ralph-{{ cache_key }}-{{ x("runner.os") }}-{{ x("runner.arch") }}
{{ condition }}      - name: Install Ralph
        run: |
          export PATH="$HOME/.cargo/bin:$PATH"
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
          command -v ralph || {{ install }}
{{ condition }}{% endmacro %}
# Takes each issue that has the label to a pull request, and sees that through.
name: Ralph
on:
  issues: {types: [labeled]}
  issue_comment: {types: [created]}
  schedule: [{cron: "17,47 * * * *"}] # for CI results, reviews, and work that was cut off
  workflow_dispatch:
permissions: {}
{% if not is_github %}
concurrency: {group: ralph}
{% endif %}
env:
  LABEL: {{ label | quoted }}
  RALPH_FORGE: {{ forge }}
  {{ cap }} # for each issue, over all its jobs
  RALPH_MERGE: {{ "true" if merge else "false" }}
{% if folder %}
defaults: {run: {working-directory: {{ folder | quoted }}}}
{% endif %}

jobs:
  list:
{% if is_github %}
    if: github.event_name != 'issue_comment' || github.event.comment.author_association != 'NONE'
{% endif %}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions: {contents: read, issues: read, pull-requests: read, checks: read, statuses: read, actions: read}
    outputs:
      issues: {{ x("steps.list.outputs.issues") }}
    steps:
{{ get_ralph("") }}      - id: list
        env:
          {{ token }}: {{ x("secrets.RALPH_TOKEN || github.token") }}
        run: |
          issues=$(ralph ci issues --issues="$LABEL")
          echo "issues=$issues" >> "$GITHUB_OUTPUT"

  work:
    needs: list
    if: needs.list.outputs.issues != '[]'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions: {contents: write, issues: write, pull-requests: write, checks: read, statuses: read, actions: read}
    strategy:
      fail-fast: false
{% if is_github %}
      max-parallel: {{ runners }}
      matrix:
        issue: {{ x("fromJSON(needs.list.outputs.issues)") }}
    concurrency:
      group: ralph-issue-{{ x("matrix.issue") }}
    env:
      ISSUE: {{ x("matrix.issue") }}
{% else %}
      # Gitea cannot make a matrix of a job's output, so each job takes one place of the list.
      matrix:
        place: [{{ range(runners) | join(", ") }}]
    env:
      ISSUE: {{ x("fromJSON(needs.list.outputs.issues)[matrix.place]") }}
{% endif %}
{% set condition = "" if is_github else "        if: env.ISSUE != ''\n" %}
    steps:
{{ get_ralph(condition) }}      # Install here what the project's check needs.
{% if package %}
      - name: Install the worker
        run: command -v {{ worker }} || npm install --global {{ package }}
{{ condition }}{% else %}
      # Install the worker here too, and give the next step its key.
{% endif %}
      - name: Work the issue
        env:
          {{ token }}: {{ x("secrets.RALPH_TOKEN" ~ (" || github.token" if is_github else "")) }}
{% if secret %}
          {{ secret }}: {{ x("secrets." ~ secret) }}
{% endif %}
        run: ralph work --issues="$LABEL" --issue "$ISSUE" --max-runtime 60m
{{ condition }}      - name: Summary
        if: always(){{ "" if is_github else " && env.ISSUE != ''" }}
        run: ralph report --markdown >> "$GITHUB_STEP_SUMMARY" || true
