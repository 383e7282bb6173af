"""A linker whose answers are fixed in advance, so that every figure can be worked out by hand."""

import re
from dataclasses import dataclass, field

from ducklink.records import Document, Entity, Link, Mention


@dataclass
class ScriptedLinker:
    answers: dict[str, str | None]
    """The entity for each text that it knows."""
    lists: dict[str, list[str]] = field(default_factory=dict)
    trained_on: tuple[str, ...] = ()
    asked: list[Document] = field(default_factory=list)

    def link_many(self, documents, **options):
        for document in documents:
            self.asked.append(document)
            if document.mentions is None:
                known = "|".join(text for text, entity in self.answers.items() if entity)
                spans = [match.span() for match in re.finditer(known, document.text)]
            else:
                spans = [(mention.start, mention.end) for mention in document.mentions]
            yield [self._link(document.text[start:end], start, end) for start, end in spans]

    def _link(self, text, start, end):
        return Link(start, end, text, self.answers.get(text), self.answers.get(text), 0.75)

    def candidates(self, documents):
        for document in documents:
            yield [self.lists.get(document.text[m.start : m.end], []) for m in document.mentions]

    def resolve(self, ids):
        """The KB holds every id in lower case, and knows each also as `old:ID`."""
        return [id_.removeprefix("old:") if id_.islower() else None for id_ in ids]

    def seen(self, ids):
        return [id_ in self.trained_on for id_ in ids]

    def entity(self, entity_id):
        return Entity(entity_id, entity_id.title(), f"About <i>{entity_id}</i>", (), None, (), "", ())


def labelled(markup: str, **fields) -> Document:
    """A document from `In [Paris|paris] with [Zed|]`. `[Zed|?]` is unlabelled."""
    text, mentions = "", []
    for plain, mention, labels in re.findall(r"([^\[]*)(?:\[([^|]*)\|([^\]]*)\])?", markup):
        text += plain + mention
        if mention:
            gold = None if labels == "?" else tuple(labels.split())
            mentions.append(Mention(len(text) - len(mention), len(text), gold))
    return Document(text, mentions, **fields)
