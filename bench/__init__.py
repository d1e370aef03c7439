"""The benchmark that `make bench` runs. See docs/development.md."""
