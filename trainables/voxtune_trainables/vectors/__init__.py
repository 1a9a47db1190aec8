"""What the methods for any vector of features share."""
