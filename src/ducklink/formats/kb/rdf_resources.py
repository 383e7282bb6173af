"""Turn the facts about RDF resources into entities, aliases, edges and relations."""

import re
from collections.abc import Collection
from urllib.parse import unquote

import polars as pl

from ducklink.errors import InputError
from ducklink.formats.kb import rdf_vocabulary as terms
from ducklink.formats.kb.classes import type_name
from ducklink.formats.kb.obo_terms import PURL, SHORT_FORMS
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.rdf_syntax import RELATIVE_BASE
from ducklink.formats.kb.rdf_vocabulary import Role
from ducklink.formats.kb.spill import Spill
from ducklink.formats.kb.synonyms import INEXACT, add_inexact_synonyms
from ducklink.formats.kb.titles import page_id
from ducklink.formats.kb.wiki_languages import wikipedia_of
from ducklink.formats.kb.wikidata import ENTITY_IRI, WIKIMEDIA_PAGES

FACTS = pl.Schema(
    {
        "subject": pl.String(),
        "role": pl.Int8(),
        "rank": pl.Int16(),
        "predicate": pl.String(),
        "value": pl.String(),
    }
)

_SHORTENED = rf"^(?:https?://www\.wikidata\.org/entity/|{re.escape(RELATIVE_BASE)})(.)"
_DBPEDIA_PAGE = r"^https?://(?:[a-z-]+\.)?dbpedia\.org/resource/(.+)$"
_SCAFFOLDING = [*terms.SCAFFOLDING_TYPES, *(ENTITY_IRI + page for page in WIKIMEDIA_PAGES)]
_SUBJECT, _VALUE = pl.col("subject"), pl.col("value")


def _has(role: Role) -> pl.Expr:
    return pl.col("role") == role.value


class ResourceWriter:
    """Adds resources to the KB. Each call of `add` gets all the facts of a range of subjects."""

    def __init__(
        self, spill: Spill, options: SourceOptions, facts: pl.LazyFrame, named_blank_nodes: Collection[str]
    ) -> None:
        self._spill, self._options = spill, options
        # The parser's labels for blank nodes are random, and the order of the nodes is not.
        blank_ids = {node: f"_:{number}" for number, node in enumerate(named_blank_nodes, 1)}
        self._given_ids = blank_ids | _own_ids(facts, spill)
        self._inexact = spill.new_parts(INEXACT)
        relations = facts.filter(_has(Role.EDGE)).select(pl.col("predicate").unique())
        self._predicates = relations.collect(engine="streaming").to_series().implode()
        names = facts.filter(_has(Role.NAME) | _has(Role.FOREIGN_NAME))
        self._has_no_names = names.select("role").head(1).collect().is_empty()

    def add(self, facts: pl.DataFrame) -> None:
        resources = self._resources(facts)
        kind = pl.col("kind")
        self._add_relations(resources.filter(kind == "property"))
        self._add_entities(resources.filter(kind == "entity"))
        self._add_redirects(resources, facts)
        self._count_unused(resources)
        # A nameless subject may be an entity of another source.
        subjects = resources.filter(kind.is_in(["entity", "nameless"])).select("subject")
        own = facts.join(subjects, "subject", "semi", maintain_order="left")
        relation = pl.col("predicate").replace(terms.PAGE_LINK, None)
        edges = own.filter(_has(Role.EDGE)).select(
            self._id(_SUBJECT), relation=relation, object=self._id(_VALUE)
        )
        self._spill.add("edges", edges.drop_nulls(["subject", "object"]))
        synonyms = own.filter(_has(Role.INEXACT_ALIAS)).select(id=self._id(_SUBJECT), alias="value")
        self._inexact.add(synonyms.drop_nulls().sort(pl.all()))
        anchors = facts.filter(_has(Role.ANCHOR)).group_by(
            entity=self._id(_SUBJECT), alias="value", maintain_order=True
        )
        self._spill.add("aliases", anchors.len("count").drop_nulls("entity"))

    def finish(self) -> None:
        """Add the inexact synonyms, and the predicates as relations, named after their IRIs if need be."""
        add_inexact_synonyms(self._inexact.scan(), self._spill)
        predicates = pl.DataFrame({"id": self._predicates.explode()}).filter(
            ~pl.col("id").is_in([terms.PAGE_LINK, terms.ABOUT])
        )
        self._spill.add("relations", predicates.with_columns(name=_last_words(pl.col("id"))).sort("id"))

    def _id(self, node: pl.Expr) -> pl.Expr:
        """An IRI is its own id, but Wikidata's are short, as in its JSON. A blank node needs a name."""
        iri = pl.when(~node.str.starts_with("_:")).then(node.str.replace(_SHORTENED, "$1"))
        if not self._given_ids:
            return iri
        return node.replace_strict(self._given_ids, default=iri, return_dtype=pl.String)

    def _resources(self, facts: pl.DataFrame) -> pl.DataFrame:
        """One row for each subject, with the `kind` of thing that it is."""

        def values(role: Role) -> pl.Expr:
            return _VALUE.filter(_has(role))

        is_sitelink = (pl.col("predicate") == terms.ABOUT) & _VALUE.str.contains(r"/[QPL]\d+$")
        is_true = _VALUE.is_in(["true", "True", "TRUE", "1"])
        # Sorting by value too makes the result the same whatever the syntax and the order of the triples.
        groups = facts.sort("subject", "rank", "value").group_by("subject", maintain_order=True)
        resources = groups.agg(
            names=values(Role.NAME),
            aliases=values(Role.ALIAS),
            description=values(Role.DESCRIPTION).first(),
            popularity=values(Role.POPULARITY).first(),
            language=values(Role.FOREIGN_NAME).first(),
            types=_VALUE.filter(_has(Role.TYPE) | (pl.col("predicate") == "P31")),
            other_ids=self._id(_VALUE).filter(_has(Role.OTHER_ID) | _has(Role.SAME_AS)).drop_nulls(),
            same_as=values(Role.SAME_AS).first(),
            redirect=values(Role.REDIRECT).first(),
            replacement=values(Role.REPLACED_BY).first(),
            about=_VALUE.filter(is_sitelink).first(),
            is_ambiguous=_has(Role.DISAMBIGUATES).any(),
            is_deprecated=((_has(Role.DEPRECATED) & is_true) | (_has(Role.ACTIVE) & ~is_true)).any(),
        )
        resources = resources.with_columns(
            id=self._id(_SUBJECT), title=_unquoted(_SUBJECT.str.extract(_DBPEDIA_PAGE))
        )
        return resources.with_columns(name=self._name()).with_columns(kind=self._kind())

    def _name(self) -> pl.Expr:
        """The best label. Failing that, the IRI, where it is meant to be read."""
        title = pl.col("title").str.replace_all("_", " ")
        is_page = (
            pl.col("description").is_not_null() | pl.col("redirect").is_not_null() | pl.col("is_ambiguous")
        )
        is_standard = _SUBJECT.str.contains(r"^http://www\.(w3|geneontology)\.org/")
        is_declared = (
            (_is_a(terms.DECLARED_TYPES) | self._has_no_names) & pl.col("language").is_null() & ~is_standard
        )
        return pl.coalesce(
            pl.col("names").list.first(),
            pl.when(is_page | self._has_no_names).then(title),
            pl.when(is_declared).then(_last_words(_SUBJECT)),
        )

    def _kind(self) -> pl.Expr:
        is_nameless = pl.col("name").is_null()
        cases = {
            "property": _is_a(terms.PROPERTY_TYPES) | pl.col("id").is_in(self._predicates),
            "scaffolding": _is_a(_SCAFFOLDING) | pl.col("id").is_null(),
            "sitelink": pl.col("about").is_not_null() & (is_nameless | _SUBJECT.str.contains("/wiki/")),
            "redirect": pl.col("redirect").is_not_null(),
            "ambiguous": pl.col("is_ambiguous"),
            "deprecated": pl.col("is_deprecated"),
            "entity": ~is_nameless,
        }
        return pl.coalesce(
            *(pl.when(test).then(pl.lit(kind)) for kind, test in cases.items()), pl.lit("nameless")
        )

    def _add_relations(self, properties: pl.DataFrame) -> None:
        is_wikibase = _is_a(terms.iris("wikibase:Property beta:Property"))
        identifier = pl.when(is_wikibase).then(type_name(_SUBJECT)).otherwise("id")
        self._spill.add(
            "relations", properties.select("name", "description", id=identifier).drop_nulls(["id", "name"])
        )

    def _add_entities(self, entities: pl.DataFrame) -> None:
        item = pl.element()
        types = pl.col("types").list.filter(~item.is_in(terms.EMPTY_TYPES) & ~item.str.starts_with("_:"))
        aliases = pl.concat_list("names", "aliases").list.set_difference(pl.concat_list("name"))
        rows = entities.select(
            "id",
            "name",
            "description",
            aliases=aliases.list.sort(),
            popularity=pl.col("popularity").cast(pl.Float64, strict=False),
            types=types.list.eval(type_name(item)).list.unique(maintain_order=True),
            uri=pl.when(~_SUBJECT.str.starts_with("_:") & ~_SUBJECT.str.starts_with(RELATIVE_BASE)).then(
                _SUBJECT
            ),
            other_ids=_other_ids(),
        )
        self._spill.add("entities", rows)

    def _add_redirects(self, resources: pl.DataFrame, facts: pl.DataFrame) -> None:
        """Redirects, replaced terms, sitelinks and disambiguation pages give entities more names and ids."""
        kind, language = pl.col("kind"), wikipedia_of(self._options.language or "en")
        target = pl.coalesce(
            pl.when(kind == "redirect").then("redirect"),
            pl.when(kind == "deprecated").then(_replacement()),
            pl.when(kind == "nameless", pl.col("language").is_null()).then("same_as"),
        )
        forwarded = resources.select(
            id=self._id(target),
            aliases=pl.concat_list(pl.when(kind == "redirect").then("name")).list.drop_nulls(),
            other_ids=pl.concat_list("id", _short_id()).list.drop_nulls(),
        )
        self._spill.add("entities", forwarded.drop_nulls("id"))
        page = _SUBJECT.str.extract(rf"^https?://{language}\.wikipedia\.org/wiki/(.+)$")
        sitelinks = resources.filter(kind == "sitelink", page.is_not_null())
        self._spill.add(
            "entities",
            sitelinks.select(
                id=self._id(pl.col("about")), other_ids=pl.concat_list(_page_ids(_unquoted(page)))
            ),
        )
        choices = facts.filter(_has(Role.DISAMBIGUATES)).join(resources, "subject", maintain_order="left")
        alias = pl.col("name").str.replace(r" \([^()]*\)$", "")
        self._spill.add("aliases", choices.select(entity=self._id(_VALUE), alias=alias).drop_nulls())

    def _count_unused(self, resources: pl.DataFrame) -> None:
        kind = pl.col("kind")
        self._spill.left_out("deprecated resources", resources.filter(kind == "deprecated").height)
        self._spill.left_out(
            "disambiguation pages, which give aliases only", resources.filter(kind == "ambiguous").height
        )
        nameless = resources.filter(
            kind == "nameless", pl.col("same_as").is_null() | pl.col("language").is_not_null()
        )
        self._spill.left_out("resources that have no label", nameless["language"].null_count())
        for language, number in nameless["language"].drop_nulls().value_counts().sort("language").iter_rows():
            self._spill.left_out(f"resources labelled in {language!r} but not in the --language", number)


def _last_words(iri: pl.Expr) -> pl.Expr:
    """`Pizza Topping` for `...#PizzaTopping`, and null for a code."""
    return iri.str.extract(r"[/#:](\p{L}[\p{L}_-]*)$").str.replace_all(r"(\p{Ll})(\p{Lu})|_", "$1 $2")


def _is_a(types: list[str]) -> pl.Expr:
    return pl.col("types").list.eval(pl.element().is_in(types)).list.any()


def _own_ids(facts: pl.LazyFrame, spill: Spill) -> dict[str, str]:
    """The ids that `--columns id=PREDICATE` gives to nodes."""
    given = facts.filter(_has(Role.OWN_ID)).sort("rank", "value").unique("subject", keep="first")
    ids = given.select("subject", "value").collect()
    for _, shared in ids.filter(_VALUE.is_duplicated()).head(1).iter_rows():
        message = f"Several resources have the id {shared!r}. Map its predicate to other_ids instead."
        raise InputError(message, path=spill.labels[-1])
    return dict(ids.iter_rows())


def _replacement() -> pl.Expr:
    """Ontologies often give it as the text `HP:0001250`, which lies where the obsolete term does."""
    short = pl.col("replacement").str.extract_groups(r"^([A-Za-z]\w*?)[:_](\w+)$").struct
    home = _SUBJECT.str.extract_groups(r"^(.*[/#])([A-Za-z]\w*?)_\w+$").struct
    base = pl.when(home[1] == short[0]).then(home[0]).otherwise(pl.lit(PURL))
    return pl.coalesce(pl.format("{}{}_{}", base, short[0], short[1]), "replacement")


def _shortened(iri: pl.Expr) -> pl.Expr:
    """`obo_terms.short_id`, but null where there is no short form."""
    return pl.coalesce(
        pl.when(iri.str.contains(pattern)).then(iri.str.replace(pattern, form.format("${1}", "${2}")))
        for pattern, form in SHORT_FORMS
    )


def _short_id() -> pl.Expr:
    """The id under which an OBO file, a corpus or a Wikipedia dump has the same entity."""
    return pl.coalesce(_shortened(_SUBJECT), _page_ids(pl.col("title")))


def _other_ids() -> pl.Expr:
    short = pl.col("other_ids").list.eval(_shortened(pl.element()))
    others = pl.concat_list("other_ids", short, _short_id()).list.drop_nulls()
    return others.list.set_difference(pl.concat_list("id")).list.sort()


def _unquoted(text: pl.Expr) -> pl.Expr:
    return text.map_elements(unquote, pl.String)


def _page_ids(title: pl.Expr) -> pl.Expr:
    return title.map_elements(page_id, pl.String)
