"""Values and settings as the bytes of TensorBoard's events."""
