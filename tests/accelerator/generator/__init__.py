"""The generator writes typed queries from a seed, and `Trials` compares what the two engines make of each."""
