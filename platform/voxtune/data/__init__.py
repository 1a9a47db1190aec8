"""Manifests, audio and the synthetic corpus."""
