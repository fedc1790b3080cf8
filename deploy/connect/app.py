"""The entry point for Posit Connect or shinyapps.io. See docs/hosting.md."""

import os

from likertnorms.app import app

__all__ = ["app"]

# shinyapps.io has no place for environment variables, so put your own address here.
os.environ.setdefault("LIKERTNORMS_HOSTS", "account.shinyapps.io")
