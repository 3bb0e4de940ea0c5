extends: default
# Helm's templates are not YAML until they are rendered.
ignore: |
  charts/*/templates/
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
