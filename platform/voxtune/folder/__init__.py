"""The output folder: its files, and the ledger of finished work."""
