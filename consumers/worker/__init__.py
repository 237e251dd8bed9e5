"""The worker: learns one topic, predicts another, and checkpoints."""
