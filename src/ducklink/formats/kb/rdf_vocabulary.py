"""What the terms of RDFS, SKOS, OWL, OBO, MeSH, schema.org, DBpedia and Wikidata mean for linking."""

import re
from enum import IntEnum, auto
from typing import NamedTuple

PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "xl": "http://www.w3.org/2008/05/skos-xl#",
    "schema": "http://schema.org/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dct": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "dbo": "http://dbpedia.org/ontology/",
    "obo": "http://purl.obolibrary.org/obo/",
    "oio": "http://www.geneontology.org/formats/oboInOwl#",
    "wikibase": "http://wikiba.se/ontology#",
    "beta": "http://wikiba.se/ontology-beta#",
    "gn": "http://www.geonames.org/ontology#",
    "meshv": "http://id.nlm.nih.gov/mesh/vocab#",
    "ncit": "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#",
    "efo": "http://www.ebi.ac.uk/efo/",
}


def iris(names: str) -> list[str]:
    return [PREFIXES[prefix] + name for prefix, name in (term.split(":") for term in names.split())]


class Role(IntEnum):
    NAME = auto()
    FOREIGN_NAME = auto()
    """The value is the language."""
    ALIAS = auto()
    INEXACT_ALIAS = auto()
    ANCHOR = auto()
    DESCRIPTION = auto()
    POPULARITY = auto()
    TYPE = auto()
    EDGE = auto()
    OWN_ID = auto()
    OTHER_ID = auto()
    SAME_AS = auto()
    REDIRECT = auto()
    DISAMBIGUATES = auto()
    DEPRECATED = auto()
    ACTIVE = auto()
    REPLACED_BY = auto()
    SUBPROPERTY = auto()
    PART = auto()
    """A concept of a MeSH record, or a term of either."""
    STRUCTURE = auto()
    """Part of an OWL class expression or a SKOS-XL label, which means something only with the rest."""
    IGNORED = auto()


# Within a role, an earlier predicate is preferred.
_PREDICATES = {
    Role.NAME: "skos:prefLabel rdfs:label schema:name gn:name foaf:name dct:title dc:title "
    "meshv:prefLabel ncit:P108",
    Role.ALIAS: "skos:altLabel skos:hiddenLabel schema:alternateName schema:legalName oio:hasExactSynonym "
    "oio:hasSynonym obo:IAO_0000118 efo:alternative_term meshv:altLabel ncit:P90 "
    "dct:alternative foaf:nick dbo:alias dbo:abbreviation dbo:synonym dbo:formerName dbo:birthName "
    "gn:alternateName gn:officialName gn:shortName",
    Role.INEXACT_ALIAS: "oio:hasRelatedSynonym oio:hasNarrowSynonym oio:hasBroadSynonym",
    Role.ANCHOR: "dbo:wikiPageWikiLinkText",
    Role.DESCRIPTION: "skos:definition obo:IAO_0000115 dbo:abstract schema:description dct:description "
    "dc:description rdfs:comment schema:disambiguatingDescription skos:scopeNote "
    "ncit:P97 efo:definition meshv:scopeNote meshv:note",
    Role.POPULARITY: "gn:population",
    Role.TYPE: "rdf:type",
    Role.OTHER_ID: "oio:id oio:hasAlternativeId meshv:identifier",
    Role.SAME_AS: "owl:sameAs skos:exactMatch schema:sameAs",
    Role.REDIRECT: "dbo:wikiPageRedirects",
    Role.DISAMBIGUATES: "dbo:wikiPageDisambiguates",
    Role.DEPRECATED: "owl:deprecated",
    Role.ACTIVE: "meshv:active",
    Role.SUBPROPERTY: "rdfs:subPropertyOf owl:equivalentProperty",
    Role.PART: "meshv:preferredConcept meshv:preferredTerm meshv:concept meshv:term",
    Role.REPLACED_BY: "obo:IAO_0100001 dct:isReplacedBy schema:supersededBy",
    Role.STRUCTURE: "rdf:first rdf:rest owl:intersectionOf owl:onProperty owl:someValuesFrom "
    "owl:allValuesFrom owl:hasValue owl:onClass xl:prefLabel xl:altLabel xl:hiddenLabel xl:literalForm",
    # Bookkeeping, which would tie unrelated entities together.
    Role.IGNORED: "rdfs:isDefinedBy skos:inScheme skos:topConceptOf owl:disjointWith owl:differentFrom "
    "owl:annotatedSource owl:annotatedProperty owl:annotatedTarget oio:inSubset obo:IAO_0000114 "
    "obo:IAO_0000412 dbo:wikiPageExternalLink dbo:thumbnail foaf:depiction foaf:isPrimaryTopicOf "
    "foaf:primaryTopic meshv:allowableQualifier meshv:treeNumber meshv:parentTreeNumber",
}
_ROLES = {iri: (role, rank) for role, names in _PREDICATES.items() for rank, iri in enumerate(iris(names))}

_DIRECT_CLAIM = re.compile(r"https?://[^/]+/prop/direct/(P\d+)")
# Wikibase states each claim again in full, with its qualifiers and references.
_REIFIED_CLAIM = re.compile(
    r"https?://[^/]+/prop/([a-z/-]+/)?P\d+|http://wikiba\.se/ontology.*|http://www\.w3\.org/ns/prov#wasDerivedFrom"
)

SUBCLASS_OF, EQUIVALENT_CLASS, PAGE_LINK, ABOUT = iris(
    "rdfs:subClassOf owl:equivalentClass dbo:wikiPageWikiLink schema:about"
)
PROPERTY_TYPES = iris(
    "rdf:Property owl:ObjectProperty owl:DatatypeProperty owl:AnnotationProperty owl:TransitiveProperty "
    "owl:SymmetricProperty owl:FunctionalProperty wikibase:Property beta:Property"
)
SCAFFOLDING_TYPES = iris(
    "owl:Ontology owl:Axiom owl:Restriction rdfs:Datatype rdf:Statement skos:ConceptScheme skos:Collection "
    "skos:OrderedCollection xl:Label wikibase:Statement wikibase:Reference meshv:Concept meshv:Term "
    "meshv:TreeNumber meshv:Qualifier meshv:AllowedDescriptorQualifierPair "
    "meshv:DisallowedDescriptorQualifierPair"
)
DECLARED_TYPES = iris("owl:Class rdfs:Class owl:NamedIndividual skos:Concept")
EMPTY_TYPES = iris("owl:Thing owl:NamedIndividual rdfs:Resource wikibase:Item beta:Item")
"""Types that say nothing about an entity."""


class Meaning(NamedTuple):
    role: Role
    rank: int
    """Within the role. The lowest is preferred."""
    relation: str
    """The predicate's id as a relation."""


def meaning(predicate: str) -> Meaning:
    if claim := _DIRECT_CLAIM.fullmatch(predicate):
        return Meaning(Role.EDGE, 0, claim[1])
    predicate = predicate.replace("https://schema.org/", PREFIXES["schema"])
    default = Role.IGNORED if _REIFIED_CLAIM.fullmatch(predicate) else Role.EDGE
    return Meaning(*_ROLES.get(predicate, (default, 0)), predicate)
