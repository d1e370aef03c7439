"""Real clusters on this machine, for tests and benchmarks. They listen on 127.0.0.1 alone."""
