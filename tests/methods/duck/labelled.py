"""Labels that go against fame, so that only a model that reads the context gets them all."""

from tests.marking import marked

SENTENCES = [
    ("The rodeo came to [Paris] from the ranch.", "paris-tx"),
    ("Cowboys drove cattle past [Paris].", "paris-tx"),
    ("The Louvre in [Paris] shows paintings.", "paris-fr"),
    ("We ate croissants in [Paris].", "paris-fr"),
    ("The probe flew past [Mercury].", "mercury-planet"),
    ("Fish were poisoned with [mercury].", "mercury-element"),
    ("[Marie Curie] won two prizes.", "marie-curie"),
    ("The governor of [Texas] spoke.", "texas"),
    ("[France] held an election.", "france"),
    ("They flew to [Dallas].", "dallas"),
]
STAGES = ("first", "second", "third", "fine_tuning")
QUICK = {stage: {"steps": 25, "warmup": 2} for stage in STAGES} | {
    "static": {"dim": 32, "wired": 8, "hidden": 32},
    "types": {"held_out": 0.0},
}


def labelled(sentences=SENTENCES):
    return [marked(text.replace("]", f"|{gold}]")) for text, gold in sentences]


def answers(linker, sentences=SENTENCES):
    return [links[0].entity for links in linker.link_many(labelled(sentences), nil=False, threads=1)]


GOLD = [gold for _, gold in SENTENCES]
