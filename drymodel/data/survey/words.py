"""What the words in headers, titles and sheet names say about a column or a curve."""

import re
import unicodedata
from typing import Literal

from drymodel.data.names import folded, time_unit_in

Kind = Literal["mass", "unnamed", "mr", "moisture_wb", "moisture_db", "mass_loss"]
# Where a lab gives the same readings in several forms, the first of these is the one taken.
KINDS: tuple[Kind, ...] = ("mass", "unnamed", "mass_loss", "moisture_wb", "moisture_db", "mr")

_TIME = (
    r"\b(time|clock|elapsed|duration|datetime|zaman|süre|zeit|temps\b|tiempo|tempo\b|время)"
    r"|^t($|[ (/\[](s|sec|min|h|hr)\b)"
)
_MASS = (
    r"mass|weight|\bwt\b|gross|\bnet\b|balance|reading|ağirlik|kütle|gewicht|poids|peso|масса"
    r"|^[mw][(/\[ ][mk]?g\b"
)
_TRAY = r"\b(tray|dish|tare|pan|container|crucible|plate|cup|foil|dara|gross)"
_DRY = r"\b(dry|dried|bone|kuru|trocken|sec[ao])"
_NOT_A_READING = (
    r"humid|\brh\b|thick|depth|diam|height|volume|\brate\b|\bdr\b|energy|radiation|flow|speed"
    r"|velocity|power|error|±|\b(av|avg|avr|average|mean|sd|std|stdev|sdev|ln|log)\b"
)
_TEMPERATURE = r"\btemp(?![os]\b)|sicaklik|^t\d$"
_NUMBER = r"(?<![\d.,])(\d+(?:[.,]\d+)?)"
# By the column that it becomes, how a condition is written in a name.
_CONDITIONS = {
    "temperature_c": rf"{_NUMBER} ?(?:[°ºo]? ?c|deg ?c?|°|temp\w*)(?![^\W\d_])"
    r"|\bt(?:emp\w*)?[ =]?(\d{2,3})\b",
    "power_w": rf"{_NUMBER} ?w(?:atts?)?\b",
    "air_speed_m_s": rf"{_NUMBER} ?m/s\b",
    "size_mm": rf"{_NUMBER} ?mm\b",
    "size_cm": rf"{_NUMBER} ?cm\b",
    "batch_g": rf"{_NUMBER} ?g\b",
    "pressure_kpa": rf"{_NUMBER} ?kpa\b",
    "level_pct": rf"{_NUMBER} ?%",
}
_REPLICATE = (
    r"\b(trial|run|rep|replicate|repeat|sample|test|sheet|exp|r|no|deneme|tekrar)"
    r"\.?( ?#?\d+| [a-z]\b)|(?<![^ #-])[1-9]$"
)
# Words that describe a table and so cannot be the name of a treatment.
_TABLE_WORDS = (
    rf"(?:{_TRAY}|{_TIME}|{_MASS})\w*|\b(?:samples?|raw|water|total|data|of|and|at|the|mr"
    r"|mc\w*|moisture|content|ratio|average|avr|avg|mean|st?dev|sd|wet|dry|basis|loss"
    r"|drying|curves?|results?|min|[a-z])\b"
)


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, folded(text)))


def is_time(header: str) -> bool:
    if len(header) > 40 or _has(r"°|\b[ck]\)|\+|\(k?g\)", header):
        return False
    bare_unit = bool(time_unit_in(header)) and len(folded(header).split()) == 1 and len(header) > 1
    return _has(_TIME, header) or (bare_unit and folded(header).isalpha())


def is_date(header: str) -> bool:
    return _has(r"^(date|day|tarih|datum|fecha)\b", header)


def mentions_tray(text: str) -> bool:
    return _has(_TRAY, text)


def is_tare(label: str) -> bool:
    others = rf"\+|\b(and|with|plus|type|gross|sample|wet|no|id|number|size|area)\b|{_DRY}"
    return mentions_tray(label) and not _has(f"{others}|{_NOT_A_READING}", label)


def is_dry_mass(label: str) -> bool:
    return _has(_DRY, label) and not _has(r"basis|bulb|\bmc\b|%|\bair\b|drying|time|moist", label)


def is_initial_mass(label: str) -> bool:
    return _has(r"^[mw]0\b", label) or (
        _has("initial|start|batch", label) and _has(_MASS + r"|\bg\b", label)
    )


def is_initial_moisture(label: str) -> bool:
    return _has("initial|start", label) and kind_of(label) == "moisture_wb"


def is_replicate(header: str) -> bool:
    return _has(r"^(rep|replicate|replication|repeat|trial|tekrar)\b", header)


def is_identifier(header: str) -> bool:
    names = "curve|well|experiment|exp|run|sample|specimen|test|batch|id|kuyu"
    return _has(rf"^({names})( ?(id|no\.?|name|number|#))?$", header)


def is_bookkeeping(header: str) -> bool:
    names = "fold|subset|split|set|source|row|index|no|notes?|comments?|remarks?|operator|date"
    return _has(rf"^({names}|#|unnamed:.*)$", header) or is_replicate(header)


def kind_of(header: str) -> Kind | None:
    """What a falling column under this header holds; None if it cannot be a drying reading."""
    if _has(_NOT_A_READING, header) or _has(_TEMPERATURE, re.sub(r"\d+ ?temp\w*", "", header)):
        return None
    if _has(r"\bmr\b|ratio|nem orani", header):
        return "mr"
    if _has(r"(\b|mc)d\.?b\b|dry basis|mc dry|g/g", header):
        return "moisture_db"
    if _has(r"(\b|mc)w\.?b\b|wet basis|moisture|\bmc\b|water content|\bnem\b", header):
        return "moisture_wb"
    if _has(r"loss|lost|evaporated", header):
        return "mass_loss"
    if is_tare(header) and not _has(_MASS, header):
        return None
    return "mass" if _has(_MASS, header) or mentions_tray(header) else "unnamed"


def names_its_basis(header: str) -> bool:
    return _has(r"(\b|mc)[wd]\.?b\b|\b(wet|dry)\b|g/g", header)


def names_moisture(title: str) -> bool:
    """Whether a title says plainly what the numbers below it are, and is not a note's label."""
    kind = kind_of(title)
    plain = kind == "mr" or (kind in ("moisture_wb", "moisture_db") and names_its_basis(title))
    return plain and not _has("initial|start|final|equilibrium", title)


def conditions_in(text: str) -> dict[str, float]:
    """The conditions that a name such as '105 °C' or 'T60_120W' gives."""
    found = {name: re.search(pattern, _spaced(text), re.I) for name, pattern in _CONDITIONS.items()}
    return {name: float(m[m.lastindex or 1].replace(",", ".")) for name, m in found.items() if m}


def treatment_in(text: str, without_conditions: bool) -> str:
    """What is left of a name without its replicate number and the words that any table has."""
    left = re.sub(_REPLICATE, " ", _spaced(text), flags=re.IGNORECASE)
    conditions = "|".join(_CONDITIONS.values())
    if without_conditions:
        left = re.sub(conditions, " ", left, flags=re.IGNORECASE)
    # A condition is matched first, so that the C of '60 C' is not lost as a lone letter.
    left = re.sub(
        rf"(?P<kept>{conditions})|[(\[].*?[)\]]|{_TABLE_WORDS}",
        lambda found: found["kept"] or " ",
        left,
        flags=re.IGNORECASE,
    )
    return " ".join(re.findall(r"[\w°][\w%.°/-]*", left))


def stem(header: str) -> str:
    """What replicates' headers share: 'Sample A (g)' and 'Sample B (g)' give the same."""
    return " ".join(re.sub(r"\d+|\b[a-z]\b|\W", " ", folded(header)).split())


def short_name(header: str) -> str:
    """A name that is easy to type in a formula or after --at."""
    if header.isidentifier() and header not in ("row", "subset"):
        return header
    plain = unicodedata.normalize("NFKD", folded(header).replace("%", " pct"))
    name = "_".join(re.findall(r"\w+", "".join(c for c in plain if not unicodedata.combining(c))))
    return name if name.isidentifier() and name not in ("row", "subset") else f"x_{name}"


def _spaced(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("_", " ")


def is_heading(text: str) -> bool:
    """Whether text above some columns names a quantity, and is not a title or a condition."""
    return len(text) <= 24 and not conditions_in(text) and not treatment_in(text, True)


def may_be_condition(header: str) -> bool:
    sample = (is_tare, is_dry_mass, is_initial_moisture, is_identifier, is_bookkeeping, is_time)
    # An outcome, such as the final moisture, also has one value for each curve.
    outcome = _has(r"\b(final|end|total|equilibrium|deff|diffusivity)\b", header)
    return not outcome and kind_of(header) != "mr" and not any(test(header) for test in sample)


def physical_key(name: str) -> str | None:
    """The key of the drying block that a condition answers, if its name gives the unit."""
    if _has(r"^(air |drying |oven )?(temp\w*|t)[ (\[]?(°|deg ?)?c\b", name):
        return "temperature_c"
    # In another language only the unit can be read. An English name may say whose it is.
    if "°c" in name.casefold() and not _has("temp|product|sample|surface|ambient|bulb", name):
        return "temperature_c"
    return "power_w" if _has(r"power[ (\[]w\b", name) else None
