import random

import pytest

WORDS = {
    "music": "music song orchestra piano melody violin concert singer chord rhythm opera choir guitar tempo sonata",
    "cooking": "recipe oven flour butter soup garlic bake pepper sauce onion kitchen dough salad roast spice",
    "space": "planet orbit galaxy telescope comet rocket moon asteroid nebula gravity lunar solar cosmos star probe",
    "law": "court judge statute appeal verdict lawyer jury contract tort plaintiff clause witness trial fine bail",
    "common": "year people work place group number part world week point report city family story change day way home",
}


@pytest.fixture(scope="session")
def texts():
    """Makes `count` texts on a subject, half of their words everyday ones."""

    def make(subject, count, seed=0, words=80):
        chance = random.Random(f"{subject}{seed}")
        pool = [*WORDS[subject].split(), *WORDS["common"].split()]
        return [" ".join(chance.choices(pool, k=words)) for _ in range(count)]

    return make


@pytest.fixture
def save_pages(texts):
    def save(folder, subject, count=8, seed=0):
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / f"{subject}{number}.html" for number in range(count)]
        for path, text in zip(paths, texts(subject, count, seed), strict=True):
            path.write_text(f"<html lang=en><title>{text[:20]}</title><p>It is of the {text}</p>")
        return paths

    return save
