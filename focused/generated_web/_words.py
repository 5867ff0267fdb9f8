"""The words of a generated web, sorted into themes. By default music is the topic. All are model-written."""

import random
import re
from collections.abc import Sequence
from urllib.parse import quote

from focused.errors import InputError

KEYWORDS = "music musician song concert melody composer rhythm album"

TOPIC_THEMES = (
    """opera soprano aria libretto tenor baritone chorus recitative overture diva contralto duet operetta coloratura
    oratorio cantata choir singer voice falsetto vibrato encore maestro hymn anthem motet madrigal requiem chant
    serenade lullaby descant carol vocalist cadenza intermezzo prelude finale ovation recital""",
    """jazz saxophone trumpet improvisation swing bebop blues trombone quintet riff syncopation ragtime cornet clarinet
    bandleader groove solo chord cymbal vibraphone scat boogie gospel funk nightclub sideman mute trio jam bassline
    sextet backbeat shuffle harmonica banjo pianist bossa stride woodwind mouthpiece""",
    """orchestra symphony violin conductor cello sonata concerto oboe viola bassoon quartet fugue timpani baton flute
    harp counterpoint harpsichord scherzo adagio allegro minuet octave crescendo philharmonic piccolo tuba rondo
    nocturne virtuoso conservatoire ensemble soloist tempo harmony clef semitone arpeggio violinist pizzicato""",
    """guitar band drummer amplifier vinyl lyric guitarist synthesizer microphone studio ballad punk reggae bassist gig
    songwriter playlist remix fretboard distortion drum pedal frontman roadie soundtrack turntable disco rapper
    sampler reverb keyboardist setlist discography cassette headliner jukebox plectrum snare grunge techno""",
)

OTHER_THEMES = (
    """cooking recipe oven flour butter garlic onion sauce pastry dough kitchen chef soup salad pepper vinegar saucepan
    dessert roast noodle cheese yeast spice cinnamon lemon skillet broth marinade pudding bakery ginger mushroom
    omelette stew syrup almond casserole lentil parsley dumpling""",
    """garden soil seedling compost rose tulip hedge greenhouse shrub orchard lawn mulch fern blossom trowel weed bulb
    perennial trellis pollen fertiliser sapling lavender daffodil ivy pond allotment spade aphid foliage petal
    nursery rake meadow moss orchid thorn vine wheelbarrow willow""",
    """finance bank loan mortgage investor dividend inflation budget tax pension currency equity shareholder audit
    revenue debt insurance portfolio broker ledger invoice profit salary merger creditor deposit asset liability
    treasury recession tariff accountant payroll subsidy bankruptcy commodity lender annuity cheque deficit""",
    """football goalkeeper league stadium referee striker tournament penalty coach midfielder trophy tackle defender
    championship athlete sprint marathon tennis racket cricket wicket rugby medal hockey umpire relegation fixture
    dribble javelin hurdle gymnast captain supporter playoff volley scoreboard whistle jersey cyclist regatta""",
    """software computer database compiler server algorithm processor network browser kernel password laptop cache
    router programmer protocol firewall spreadsheet encryption debugger byte pixel modem syntax variable backup
    interface bandwidth hardware directory socket thread query parser firmware terminal cursor printer chip packet""",
    """railway locomotive station carriage platform timetable passenger tunnel viaduct freight ticket junction tram
    ferry airport luggage voyage harbour motorway commuter diesel wagon depot siding runway cargo passport itinerary
    hostel canal barge airline cabin lorry taxi driver fare terminus gauge sleeper""",
    """medicine hospital patient vaccine surgeon infection diagnosis nurse symptom clinic therapy antibiotic fever
    artery kidney allergy dose pharmacy tumour virus fracture diabetes ward transplant bandage lung insulin
    physician epidemic hormone ambulance asthma biopsy muscle nerve tablet wound stethoscope migraine syringe""",
    """weather storm rainfall forecast climate hurricane drought glacier humidity thunder blizzard monsoon frost cloud
    tornado barometer flood breeze temperature lightning fog cyclone hail snowfall tide volcano avalanche drizzle
    heatwave gale atmosphere ozone dew sunshine rainbow sleet thaw latitude isobar thermometer""",
)

NOUNS = """year people history town country family week morning evening story question reason idea group friend house
street city village region century decade period season method example detail report letter picture visitor member
student teacher neighbour journey meeting project plan result change problem answer choice effort habit custom
purpose matter subject opinion account source chapter article notice office room door window table corner road river
hill island coast border market public council committee society company owner worker leader author reader guest
child parent generation memory experience knowledge skill practice lesson mistake success failure chance risk value
quality amount number size shape colour pattern feature style version series collection list step stage level limit
beginning ending future past weekend summer winter spring autumn holiday gift prize promise rumour secret surprise
debate decision agreement request invitation tradition reputation influence approach attempt outcome"""

ADJECTIVES = """old new early late small large famous quiet careful simple difficult local foreign common rare recent
modern ancient popular unusual important minor gentle bold brief long familiar strange useful ordinary remarkable
modest generous serious curious patient steady sudden formal private northern southern eastern western original
final lasting forgotten favourite typical splendid humble reliable delicate lively plain elegant ambitious"""

VERBS = """changed followed shaped replaced inspired described revealed improved joined reached needed offered
brought showed kept found left made became helped supported explained recalled introduced preceded resembled
delayed encouraged surprised attracted included required suggested defined restored tested protected influenced
welcomed outlasted favoured challenged completed accompanied transformed prompted deserved gained"""

# N is a noun of the page, A an adjective and V a verb.
SENTENCES = (
    "The A N V the N of the N.",
    "In the A N, each N V another N.",
    "This N and its N V the N for many years.",
    "Some say that the N V the A N, but the N V the N.",
    "After the N, the A N V both N and N.",
    "There is no N without N, and the N V it.",
    "When the N V the N, the A N was still there.",
    "Our A N V the N with N and N.",
    "It was the N that V the N in the N.",
    "Every A N has its N, as the N once V the N.",
    "The N, the N and the N V their A N.",
    "One A N from the N V the N again.",
)
VAGUE_ANCHORS = ("read more", "this page", "details", "see also", "here", "continue")
_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvwz" for vowel in "aeio"]
_FRAMES = 1024


class Vocabulary:
    """`themes` begins with the topic's. `frames` are sentences with a "%s" for each word that depends on the page."""

    def __init__(self, topic_words: Sequence[str] | None, other_words: Sequence[str] | None, seed: int) -> None:
        rng = random.Random(seed)
        if topic_words is None:
            self.keywords = KEYWORDS.split()
            topical = [theme.split() for theme in TOPIC_THEMES]
        else:
            words = _checked(topic_words, "topic_words")
            self.keywords = words[:8]
            topical = _divide(words[8:], 4) if len(words) >= 16 else [words]
        taken = {*self.keywords, *(word for theme in topical for word in theme)}
        if other_words is None:
            self.common = [word for word in NOUNS.split() if word not in taken]
            others = [[word for word in theme.split() if word not in taken] for theme in OTHER_THEMES]
            self.vague_anchors = list(VAGUE_ANCHORS)
            fillers = {"A": ADJECTIVES.split(), "V": VERBS.split(), "N": ["%s"]}
            self.frames = [
                re.sub(r"\b[AVN]\b", lambda slot: rng.choice(fillers[slot[0]]), rng.choice(SENTENCES))
                for _ in range(_FRAMES)
            ]
        else:
            # The words may be of any language, so the sentences get no English.
            words = [word for word in _checked(other_words, "other_words") if word not in taken]
            if not words:
                raise InputError("other_words must hold a word that the topic's words lack.")
            self.common = self.vague_anchors = words[: len(words) // 3 + 1]
            others = _divide(words[len(self.common) :] or words, 8)
            openings = [word.capitalize().replace("%", "%%") for word in self.common]
            self.frames = [rng.choice(openings) + " %s" * rng.randint(6, 12) + "." for _ in range(_FRAMES)]
        self.topic_themes = len(topical)
        self.themes = [*topical, *filter(None, others)]
        everything = {*taken, *self.common, *(word for theme in others for word in theme)}
        self.slugs = {word: quote(re.sub(r"[\s/.]+", "-", word.lower()), safe="") for word in everything}


def invented_name(bits: int) -> str:
    """One of 16 million names, which set pages apart and make the vocabulary grow as a real one does."""
    return "".join([_SYLLABLES[bits >> shift & 63] for shift in (0, 6, 12, 18)]).capitalize()


def _checked(words: Sequence[str], parameter: str) -> list[str]:
    listed = re.split(r"," if "," in words else r"\s", words) if isinstance(words, str) else words
    distinct = list(dict.fromkeys(word.strip() for word in listed if word.strip()))
    if not distinct or any("<" in word for word in distinct):
        raise InputError(f"{parameter} must be a list of one or more words, without markup.")
    return distinct


def _divide(words: list[str], most: int) -> list[list[str]]:
    parts = max(1, min(most, len(words) // 6))
    return [words[len(words) * part // parts : len(words) * (part + 1) // parts] for part in range(parts)]
