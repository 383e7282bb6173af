"""Types as a reconciliation client sees them."""

from collections.abc import Iterable

from ducklink.server.taxonomy import Taxonomy

_SHOWN, _OWN = str.maketrans("<>", "‹›"), str.maketrans("‹›", "<>")


def described(taxonomy: Taxonomy, names: Iterable[str]) -> list[dict[str, str]]:
    """OpenRefine puts a type's id and name into its page as HTML, so they must not be able to open a tag."""
    return [
        {"id": name.translate(_SHOWN), "name": taxonomy.labels.get(name, name).translate(_SHOWN)}
        for name in names
    ]


def own_name(taxonomy: Taxonomy, id: str) -> str:
    """The type that a client means by an id from `described`."""
    return id if id in taxonomy.labels else id.translate(_OWN)
