"""The example study. The words are real; every rater and every rating is simulated."""

import numpy as np
import pandas as pd

from .ratings import assign_participants

EXAMPLE_NAME = "simulated_concreteness.csv"
EXAMPLE_ABOUT = (
    "A simulated study: 120 made-up raters judge how concrete 300 words are, "
    "from 1 (abstract) to 7 (concrete). Don't use it as real norms."
)

# Words by the middle of their true latent means.
_BANDS = {
    -2.6: """essence belief fate irony virtue notion hope ethics destiny wisdom infinity luck
        morality concept eternity honour justice nuance faith dignity paradox intuition soul
        theory ideal meaning purpose doubt karma logic""",
    -1.7: """freedom truth envy courage mercy pride trust loyalty regret patience guilt ambition
        memory idea reason shame desire talent chance opinion mood peace greed wonder humour
        curiosity sympathy instinct mystery custom duty glory motive risk value boredom
        culture quality respect success""",
    -0.8: """anger joy fear dream promise secret habit effort advice method problem rumour
        silence danger comfort delay energy skill crisis debate excuse fashion friendship
        grief health history law mistake panic plan poverty rule science sorrow surprise
        threat victory wealth welcome youth""",
    0.0: """journey lesson holiday season noise message meeting story speed weight distance
        evening argument contest crime debt election flavour heat hunger joke language
        marriage music pain price rhythm salary shape sleep song sport traffic trade voice
        weather whisper winter war work""",
    0.8: """shadow village crowd smile storm breeze market office concert dinner family fog
        harbour island laughter library neighbour parade perfume poem portrait puzzle signal
        smoke soldier steam sunset thunder tourist valley wedding wound airport army border
        breath cave desert dust farmer""",
    1.7: """river forest cloud garden kitchen mountain bridge castle doctor engine feather
        flame honey jacket ladder letter medal mirror needle ocean orchard parcel pocket
        rain ribbon road roof sand snow soup statue ticket tower tunnel wallet wheel window
        wool coin fence""",
    2.6: """apple hammer spoon carrot pencil banana brick candle chair elephant lemon kettle
        tomato bicycle pillow rabbit sock umbrella violin walnut bucket frog onion penguin
        piano potato scissors sheep toothbrush turtle""",
}
# Words with an abstract and a concrete sense, on which raters disagree more.
_AMBIGUOUS = {
    -0.9: "spirit charm vision grace interest will power sense state cause matter right term mind",
    0.1: "figure point charge sentence current volume scale trial bond pitch field drive mark net",
    1.1: "key spring bank root heart star light wave chain seal crown anchor",
}
# Raters favour the ends of the scale, as they do in real concreteness norms.
_THRESHOLDS = np.array([-1.6, -0.9, -0.35, 0.15, 0.7, 1.4])
_RATERS, _PER_WORD = 120, 30


def example_frame() -> pd.DataFrame:
    """A row per rating: participant, item, rating, and each rater's language and age."""
    rng = np.random.default_rng(7)
    words, centre, ambiguous = _words()
    n = len(words)
    mean = centre + rng.normal(0, 0.35, n)
    log_sd = np.where(ambiguous, 0.55, -0.1) + rng.normal(0, 0.22, n)
    by_language, by_decade = rng.normal(0, 0.4, n), rng.normal(0, 0.12, n)

    shift, rater_log_sd = rng.normal(0, 0.5, _RATERS), rng.normal(0, 0.2, _RATERS)
    learner, age = rng.random(_RATERS) < 0.4, rng.integers(18, 70, _RATERS)

    word, participant = assign_participants(n, _RATERS, _PER_WORD, 1, rng)
    latent = (
        mean[word]
        + shift[participant]
        + by_language[word] * (learner - learner.mean())[participant]
        + by_decade[word] * (age - age.mean())[participant] / 10
        + rng.normal(size=len(word)) * np.exp(log_sd[word] + rater_log_sd[participant])
    )
    rating = 1 + np.searchsorted(_THRESHOLDS, latent)
    # Two careless raters for the screening to find: one guesses, one has the scale backwards.
    rating = np.where(participant == 40, rng.integers(1, 8, len(word)), rating)
    rating = np.where(participant == 86, 8 - rating, rating)

    frame = pd.DataFrame(
        {
            "participant": [f"P{r + 1:03}" for r in participant],
            "item": words[word],
            "rating": rating,
            "language": np.where(learner[participant], "learner", "native"),
            "age": age[participant],
        }
    )
    # Each rater's trials come together and in a random order, as an experiment saves them.
    return frame.iloc[np.lexsort((rng.random(len(word)), participant))].reset_index(drop=True)


def example_csv() -> bytes:
    """The example as a file, which doubles as a template."""
    return example_frame().to_csv(index=False, lineterminator="\n").encode()


def _words() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = [
        (word, centre, bands is _AMBIGUOUS)
        for bands in (_BANDS, _AMBIGUOUS)
        for centre, text in bands.items()
        for word in text.split()
    ]
    words, centres, ambiguous = map(np.array, zip(*rows, strict=True))
    return words, centres, ambiguous
