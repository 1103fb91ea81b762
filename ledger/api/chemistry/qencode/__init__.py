"""Entry files of the QEncode Benchmark Suite: checking and importing them."""
