"""The app's pages and cards. No statistics live here."""
