"""The jobs of timings.py, done with Trafilatura and scikit-learn: `python peers.py JOB SOURCE [KEYWORDS]`."""

import gzip
import json
import sys
from pathlib import Path


def classify(folder, keywords):
    import trafilatura
    from sklearn.feature_extraction.text import TfidfVectorizer

    pages = (gzip.decompress(file.read_bytes()) for file in Path(folder).iterdir())
    vectorizer = TfidfVectorizer(sublinear_tf=True)
    vectors = vectorizer.fit_transform(trafilatura.extract(page) or "" for page in pages)
    print((vectors @ vectorizer.transform([keywords]).T).max())


def _vectors(records):
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(it["text"] for it in records)


def _records(file):
    with Path(file).open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def train(file):
    from sklearn.model_selection import cross_val_score
    from sklearn.svm import LinearSVC

    records = _records(file)
    vectors, labels = _vectors(records), [it["kept"] for it in records]
    print(cross_val_score(LinearSVC(), vectors, labels, scoring="f1").mean(), LinearSVC().fit(vectors, labels))


def cluster(file):
    from sklearn.cluster import KMeans

    print(KMeans(20, random_state=0).fit_predict(_vectors(_records(file))))


if __name__ == "__main__":
    {"classify": classify, "train": train, "cluster": cluster}[sys.argv[1]](*sys.argv[2:])
