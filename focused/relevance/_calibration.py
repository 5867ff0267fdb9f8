"""Makes every scorer's scores mean the same: 0.5 is the cut that gives the best F1 on pages that it has not seen."""

import numpy as np

from focused.relevance._features import Marks
from focused.relevance._vectors import Floats, logistic

_CUTS = 101
_SMOOTHING = 0.04


def calibrate(margins: Floats, marked: Marks) -> tuple[float, float]:
    """The threshold and slope for one topic, from held-out margins."""
    low, high = float(margins[~marked].mean()), float(margins[marked].mean())
    gap = high - low
    if gap <= 1e-9:  # The scorer has learned nothing, and should not sound sure.
        return low, 1 / (float(margins.std()) + 1e-3)
    # Soft counts put the cut in the middle of a gap between the classes, and not at its edge.
    cuts = np.linspace(low, high, _CUTS)
    kept = logistic((margins - cuts[:, None]) / (_SMOOTHING * gap))
    threshold = float(cuts[np.argmax(kept[:, marked].sum(axis=1) / (kept.sum(axis=1) + marked.sum()))])
    # Platt's targets fall short of 0 and 1, so that a few clean examples don't give certainty.
    wanted = np.where(marked, (marked.sum() + 1) / (marked.sum() + 2), 1 / ((~marked).sum() + 2))
    slopes = np.geomspace(1, 30, 30) / gap
    logits = slopes[:, None] * (margins - threshold)
    return threshold, float(slopes[np.argmin((np.logaddexp(0, logits) - wanted * logits).sum(axis=1))])
