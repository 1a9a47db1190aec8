"""What one training step does, for each way of learning."""
