"""The nightly benchmark."""
