"""What hack/bench is made of. docs/performance.md explains the method."""
