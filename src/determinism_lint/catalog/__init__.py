"""What libraries do, by name. docs/catalog.md describes the format."""

from determinism_lint.catalog.entries import Ban
from determinism_lint.catalog.loader import load_catalog
from determinism_lint.catalog.lookup import Catalog

__all__ = ["Ban", "Catalog", "load_catalog"]
