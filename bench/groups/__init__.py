"""One module per group of measurements, found by its name. Each has `measure(bench: Bench) -> Iterator[Figure]`."""
