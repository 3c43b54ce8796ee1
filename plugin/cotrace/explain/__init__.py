"""What sets the clusters apart."""
