import random
import subprocess
import sys

import pytest

from focused.clustering import PageText, is_replica, replica_keys
from focused.text import Analyzer

analyzer = Analyzer()
SHORT = "The harbour ferry to Oban leaves pier 4 every morning"


def prose(seed, length=400, vocabulary=2000):
    words = [f"w{number}x" for number in range(vocabulary)]
    return " ".join(random.Random(seed).choices(words, [1 / rank for rank in range(1, vocabulary + 1)], k=length))


def analysed(text, title="", site=""):
    return PageText(text, analyzer.counts(text), title, site)


def merged(a, b, titles=("", ""), site="", **options):
    one, other = analysed(a, titles[0], site), analysed(b, titles[1], site)
    verdict = is_replica(one, other, **options)
    assert verdict == is_replica(other, one, **options)
    return verdict


def candidates(a, b):
    return bool(set(replica_keys(a)) & set(replica_keys(b)))


@pytest.mark.parametrize("seed", range(10))
def test_a_lightly_edited_copy_is_caught(seed):
    words = prose(seed).split()
    words[::50] = ["changed"] * 8
    copy = f"Republished with permission. {' '.join(words).upper()} Follow us."
    assert candidates(prose(seed), copy)
    assert merged(prose(seed), copy)
    assert not merged(prose(seed), copy, threshold=1)


@pytest.mark.parametrize("form", ["{} {said}", "{said} {}", "{0} {said} {0}"])
@pytest.mark.parametrize(
    "said",
    [
        ("The licence is approved.", "The licence is refused."),
        ("The licence is approved.", "The licence is not approved."),
        ("Result\n+4.5 %", "Result\n-4.5 %"),
        ("Result\n–4.5 %", "Result\n4.5 %"),
        ("Weight < 40 kg", "Weight > 40 kg"),
        ("Mute\nyes\nCase\nno", "Mute\nno\nCase\nyes"),
        ("In stock ✓", "In stock ✗"),
        ("申请已批准。", "申请已驳回。"),
    ],
)
def test_a_site_fills_in_one_form_twice(form, said):
    one, other = (form.format(prose(1) + ".", said=it) for it in said)
    assert not merged(one, other, site="a.test")
    assert merged(one, f"Print this page.\n{one}", site="a.test")


def test_a_page_that_adds_its_figures_to_a_shared_description_is_no_replica():
    plain, sheet = (analysed(prose(1) + table, site="a.test") for table in ("", "\nBore 11 mm\nWeight 900 g"))
    assert not is_replica(sheet, plain)
    assert is_replica(plain, sheet)


def test_a_page_that_inserts_a_sentence_is_no_replica():
    def with_(line):
        return analysed(f"{prose(1)}.\n{line}\n{prose(2)}.", site="a.test")

    assert not is_replica(with_("The event was cancelled."), with_(""))
    assert is_replica(with_("Advertisement"), with_(""))


def test_only_the_titles_tell_two_models_apart():
    assert not merged(prose(1), prose(1), ("Trumpet TR-200", "Trumpet TR-300"), "a.test")
    assert merged(prose(1), prose(1), ("Soccer", "Association football"), "a.test")


def test_another_site_may_change_the_headline_and_the_date_but_no_figure_or_subject():
    text = f"Published on {{}} May\n{prose(1)} The licence for {{}} costs {{}} euros. {prose(2)}"
    first, title = text.format(3, "Jaipur", 40), "Licence for Jaipur"
    assert merged(first, text.format(4, "Jaipur", 40), (title, "Jaipur gets its licence | Daily Echo"))
    assert not merged(first, text.format(3, "Jaipur", 45), (title, title))
    assert not merged(first, text.format(3, "Udaipur", 40), (title, "Licence for Udaipur"))


@pytest.mark.parametrize("form", ["{0} {said} {1}", "{0} {1} {said}"])
@pytest.mark.parametrize("said", [("Alice Brandt won.", "Maria Costa won."), ("It is approved.", "It is refused.")])
def test_two_sites_fill_in_one_form(form, said):
    one, other = (form.format(prose(1), prose(2), said=it) for it in said)
    assert not merged(one, other)
    assert merged(f"By Ann Lee. {one}", f"By our staff. {one}")


def test_pages_of_one_small_vocabulary_are_distinct():
    assert not merged(prose(1, 2000, 40), prose(2, 2000, 40))
    assert not merged(prose(1, 5000, 12), prose(2, 5000, 12))


def test_two_articles_inside_one_large_template_are_distinct():
    assert not merged(*(f"{prose(0, 800)} {prose(seed, 60)} {prose(9, 800)}" for seed in (1, 2)))


def rare(seed, length):
    """Prose that shares no word with that of another seed."""
    return " ".join(f"s{seed}w{number % 40}x{number % 7}" for number in range(length))


def test_captions_and_comments_do_not_hide_a_copy():
    first, second = rare(1, 150), rare(2, 150)
    original = f"{rare(3, 30)} {first} {rare(4, 25)} {second} {rare(5, 90)}"
    copy = f"{first} {second} This story first appeared on a partner's site."
    assert candidates(original, copy)
    assert merged(original, copy)
    assert not merged(original, copy, threshold=0.99)


@pytest.mark.parametrize("others", [1, 2, 5])
def test_a_list_is_no_replica_of_an_article_that_it_quotes(others):
    for write in (rare, prose):
        assert not merged(write(0, 300), " ".join(write(seed, 300) for seed in range(others + 1)))


@pytest.mark.parametrize("template", ["{0} {text} {1}", "{text} {0} {1}", "{0} {1} {text}"])
@pytest.mark.parametrize("lengths", [(25, 25), (25, 90), (60, 60)])
def test_short_articles_inside_one_template_are_distinct(template, lengths):
    texts = (rare(seed, length) for seed, length in enumerate(lengths))
    assert not merged(*(template.format(rare(8, 100), rare(9, 100), text=text) for text in texts))


def test_a_long_text_is_compared_to_its_end():
    text = prose(1, 20_000)
    assert merged(text, f"Reprinted. {text}")
    assert not merged(f"{text} {rare(1, 2000)}", f"{text} {rare(2, 2000)}")
    assert not merged("x" * 100_000, "x" * 100_000)


def test_short_pages_must_be_the_same_word_for_word():
    assert candidates(SHORT, SHORT + "!")
    assert merged(SHORT, SHORT + "!", threshold=1)
    assert not merged(SHORT, SHORT.replace("4", "5"))
    assert not merged(SHORT + " 1", SHORT + " 12")
    assert not merged(f"{prose(0, 80)} Alice", f"{prose(0, 80)} Maria")


def test_typography_makes_no_difference():
    assert merged(f'It\'s "{SHORT}" - daily', f"It’s “{SHORT}” — daily")


def test_scripts_without_spaces():
    text = "".join(chr(0x4E00 + random.Random(number).randrange(800)) for number in range(600))
    copy = text[:300] + "新" + text[300:]
    assert candidates(text, copy)
    assert merged(text, copy)
    assert not candidates(text, text[::-1])


@pytest.mark.parametrize("text", ["", "Page not found", "\ud800"])
def test_too_little_text_tells_nothing(text):
    assert replica_keys(text) == []
    assert not merged(text, text)


def test_keys_stay_the_same_for_ever_and_cost_no_heavy_import():
    script = """if True:
        import sys
        from focused.clustering import replica_keys
        keys = replica_keys("a b c d e f g h i")
        print(len(keys), keys[0], keys[1], "sklearn" in sys.modules, "scipy" in sys.modules)
    """
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["10", "-2226688868059423390", "4413924017044719438", "False", "False"]
