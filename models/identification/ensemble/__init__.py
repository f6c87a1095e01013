"""The default model: an ensemble of Hopfield memories. `model` has its theory of operation."""
