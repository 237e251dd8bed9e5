"""The labeled topic into the model, and the model into checkpoints."""
