"""What is wrong or suspicious in a corpus, found before any training."""
