"""One module a suite; its ``run()`` yields the rows of its table."""
