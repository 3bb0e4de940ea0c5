extends: default
# Helm's templates are not YAML until they are rendered, and hack/bench writes its tables.
ignore: |
  charts/*/templates/
  docs/benchmarks.yaml
rules:
  comments:
    min-spaces-from-content: 1
  document-start: disable
  indentation:
    spaces: 2
    indent-sequences: whatever
  line-length:
    max: 140
    allow-non-breakable-inline-mappings: true
