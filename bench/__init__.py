"""Speed and memory, as ratios within one run. See docs/reference/benchmarks.md."""
