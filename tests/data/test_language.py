import pandas as pd
import pytest

from actr_parse.data.stimuli import load_text
from actr_parse.errors import InputError
from actr_parse.language import identify
from actr_parse.language.identify import first_foreign

ENGLISH = ["The dog that the man saw ran away.", "She said that it was late."]


def cause(*lines):
    found = first_foreign([line.split() for line in lines])
    return found and found.cause


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("German", "Der Hund bellt."),
        ("German", "DIE KATZE WAR IN DEM HAUS."),
        ("Dutch", "De man die de hond zag was niet thuis."),
        ("French", "L'enfant mange une pomme."),
        ("Spanish", "El perro que vio al gato salió."),
        ("Polish", "To jest mój dom."),
        ("Cyrillic", "Собака лает."),
        ("Chinese", "我喜欢看书。"),
    ],
)
def test_one_sentence_of_another_language_is_named(name, sentence):
    assert name in cause(sentence)


def test_a_language_without_a_word_list_is_refused_when_long():
    swahili = (
        "Watoto walikwenda sokoni asubuhi kununua matunda mengi. Mwalimu wao aliwaambia warudi "
        "shuleni kabla jua halijazama, lakini mvua kubwa ilinyesha njiani wakachelewa kufika."
    )
    assert "English" in cause(swahili)


@pytest.mark.parametrize(
    "text",
    [
        "The blicket that the wug gorped florped.",
        "Twas brillig, and the slithy toves did gyre and gimble in the wabe.",
        "All mimsy were the borogoves.",
        "A dax zibbed a toma.",
        "Wugs florp daxes.",
        "Juan Carlos de la Vega met Ludwig van der Berg.",
        "He shrugged and said c'est la vie.",
        "Pierre ordered coq au vin.",
        "Anna wrote Москва on a card.",
        "12 3.5 $4 1990",
        "dog|table|ennui|piano|siesta|die|gift|kind",
        "dax|wug|blicket|toma|fep|modi|zav|kiki|bouba|tufa|lorp|gazzer|pilk|sib|koba",
        "He left.|C'est la vie.",
    ],
)
def test_odd_english_passes(text):
    assert cause(*text.split("|")) is None


def test_plain_english_loads_no_word_list(monkeypatch):
    monkeypatch.delattr(identify, "_zipfs")
    assert cause(*ENGLISH) is None


def test_foreign_items_among_english_ones():
    german = "Der Anwalt, den der Zeuge kannte, hat sich nicht gemeldet."
    with pytest.raises(InputError, match=r"line 3: .* German"):
        load_text([*ENGLISH, german])
    assert "German" in cause(*ENGLISH, "Der Hund bellt.", "Das Kind schläft.")
    assert "German" in cause("Hund", "Katze", "schlafen", "gestern")
    assert cause(*ENGLISH * 200, german) is None


@pytest.mark.parametrize(
    ("tags", "message"),
    [("DET NOUN VERB", "Universal Dependencies"), ("DT NN VDB", r"line 3: .*\(VDB\)")],
)
def test_a_tag_column_holds_penn_tags(tags, message):
    table = pd.DataFrame({"word": ["The", "dog", "barked."], "tag": tags.split()})
    with pytest.raises(InputError, match=message):
        load_text(table)
