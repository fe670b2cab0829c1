"""The search behind `tune` and `scale`. docs/architecture.md says how its parts fit."""
