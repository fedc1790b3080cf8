"""Maximum likelihood with the Laplace approximation."""
