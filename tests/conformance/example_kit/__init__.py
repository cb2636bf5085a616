"""The parts of `examples`."""
