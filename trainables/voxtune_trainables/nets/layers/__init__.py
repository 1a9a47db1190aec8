"""Small layers that compute what the papers' layers do, in less time."""
