import random

from focused.clustering import ClusterPage

SUBJECTS = {
    "music": "violins orchestras symphonies composers melodies concertos pianos operas cellos sonatas",
    "space": "galaxies planets telescopes comets orbits nebulae asteroids satellites eclipses meteors",
    "food": "recipes ovens berries sauces noodles spices pastries cheeses onions lemons",
}
COMMON = "history people country century family village market window"


def pages_on(subjects=tuple(SUBJECTS), each=30, topic="", language="en"):
    chance = random.Random(0)
    for subject in subjects:
        for number in range(each):
            words = chance.choices(SUBJECTS[subject].split(), k=40) + chance.choices(COMMON.split(), k=30)
            yield ClusterPage(
                f"http://{subject}.example/{topic}{language}{number}", "", " ".join(words), topic, language
            )


def hosts(cluster):
    return {url.split("/")[2].removesuffix(".example") for url in cluster["pages"]}
