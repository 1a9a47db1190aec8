"""voxtune's methods, one to a file."""
