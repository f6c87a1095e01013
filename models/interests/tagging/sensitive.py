"""Words that show a tag or a site to be about health, politics, religion or sex.

Hiding a harmless name costs little, and showing a sensitive one can cost a person dearly, so the lists err
towards hiding. A *stem* counts anywhere, because domains run their words together. A *word* counts only alone,
or in the plural. Top-level domains such as `.xxx` and `.church`, and UT1's categories, are among them.
"""

import re
import unicodedata

_STEMS = {
    "health": r"""
        health medic(?!i\b) medizin medecin pharma farmac apothek clinic clinique klinik hospital(?!ity) hopital
        ospedal krankenhaus gesundheit doctor dentist cancer diabet disease symptom illness therap psychiatr psychol
        depression suicid pregnan grossesse abortion fertility contracept maternity addiction alcoholi (?<!n)autism
        alzheimer disabilit oncolog gynecol gynaecol surgery cannabis marijuana drogue wellness""",
    "politics": r"""
        politi(?!e\b) (?<![es])election democrat republican socialis communis[tm] conservative libertarian marxis
        anarchis activis[tm] tradeunion syndicat(?!ion) gewerkschaft partei partido partito fakenews agressif
        extremis""",
    "religion": r"""
        religi church eglise iglesia igreja kirche chiesa bible biblia christian catholi catolic katholi evangel
        baptist methodist lutheran presbyterian anglican mormon jehovah jesus gospel diocese parish paroisse prayer
        islam muslim musulman mosque quran jewish judais synagog torah hinduis buddh scientolog atheis spiritual""",
    "sex": r"""
        porn xxx (?<!es)(?<!sus)(?<!uni)(?<!middle)sex(?!press|change|pert|plor|ampl) erotic erotik erotiq hentai
        fetish bdsm nsfw nudity nudis escort swinger lingerie camgirl milf(?!ord) fuck hookup rencontre
        (?<!up)(?<!vali)(?<!accommo)dating lgbt lesbi queer transgender""",
}
_WORDS = {
    "health": "aids dental drug hiv med mental nhs rehab rx salud salute sante saude std",
    "politics": "gop parti vote voting voto",
    "religion": "cult faith hindu koran sect sikh",
    "sex": "adult adulte gay nude single",
}
_SENSITIVE = re.compile(
    "|".join(" ".join(_STEMS.values()).split())
    + rf"|(?<![a-z])(?:{'|'.join(' '.join(_WORDS.values()).split())})s?(?![a-z])"
)
_ACCENTS = dict.fromkeys(range(0x300, 0x370))


def sounds_sensitive(text: str) -> bool:
    """
    >>> [sounds_sensitive(text) for text in ("Santé", "mixed_adult", "stjohns.church", "essex.ac.uk", "insects")]
    [True, True, True, False, False]
    """
    return _SENSITIVE.search(unicodedata.normalize("NFKD", text).translate(_ACCENTS).lower()) is not None
