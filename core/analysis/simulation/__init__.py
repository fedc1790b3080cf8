"""How well each method recovers the truth of simulated studies."""
