"""A search for slow paths: many small cases, each beside DuckDB."""
