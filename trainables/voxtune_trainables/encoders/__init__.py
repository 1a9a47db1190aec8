"""Frozen speech encoders as inputs, through transformers."""
