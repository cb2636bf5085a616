"""The parts of `table`."""
