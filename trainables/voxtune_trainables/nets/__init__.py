"""Network architectures and the loop that trains them."""
