"""Serving the app: background jobs, guards and the server."""
