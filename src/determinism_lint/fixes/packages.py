"""Looks up the roles that the catalog gives to whole packages."""

from itertools import accumulate

from determinism_lint.catalog.lookup import Catalog


def package_roles(catalog: Catalog, name: str) -> set[str]:
    """Returns the roles of `a` and of `a.b` for the name `a.b.c`."""
    packages = accumulate(name.split(".")[:-1], lambda outer, inner: f"{outer}.{inner}")
    return {role for package in packages for role in catalog.roles(package)}
