"""Short lists of English words that no dictionary of ours gives."""

import re


def listed(names: str) -> frozenset[str]:
    return frozenset(names.split())


TITLES = listed(
    "Mr Mrs Ms Mx Dr Prof St Mt Messrs Rev Gen Gov Sen Rep Capt Col Lt Sgt Maj Adm Fr Hon Pres "
    "vs cf e.g i.e"
)
ABBREVIATIONS = TITLES | listed(
    "Jr Sr Inc Corp Co Cos Ltd Bros Ave Blvd Rd Dept Univ Fig Vol Jan Feb Apr Aug Sep Sept Oct Nov "
    "Dec Calif Conn Fla Ariz Colo Mich Minn Tenn etc approx al ft lb lbs oz pp viz"
)
# After an abbreviation, a capital alone may be a name; these words begin a new sentence.
OPENERS = listed(
    "A After An And But He Her His However I In It My Our She That The Their Then There These "
    "They This We What When You"
)
_INITIALS = re.compile(r"(?:[A-Za-z]{1,2}\.)+[A-Za-z]|[A-HJ-Z]")


def is_abbreviation(token: str) -> bool:
    stem = token[:-1].rpartition("-")[2]
    return token.endswith(".") and (stem in ABBREVIATIONS or bool(_INITIALS.fullmatch(stem)))
