"""Decoding recordings in blocks, so that a long one is never whole in memory at its own rate.

An error's message continues a sentence that begins with the file's name.
"""
