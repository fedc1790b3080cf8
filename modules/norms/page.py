"""The Norms page: from a file of ratings to the norms."""

from htmltools import Tag
from shiny import Inputs, Outputs, Session, module

from ..widgets import page_header


@module.ui
def norms_ui() -> Tag:
    return page_header("Norms", "Latent means and SDs from a file of ratings.")


@module.server
def norms_server(input: Inputs, output: Outputs, session: Session) -> None:
    pass
