"""The measurements in docs/benchmarks.md. Run `python -m benchmarks` on a quiet machine."""
