"""Propose the roles of the columns in a table of mud checks."""

import re

from drymodel.data.giveaway import dial_speed, is_viscosity
from drymodel.data.mud import density_unit_in
from drymodel.data.names import folded
from drymodel.data.survey.proposal import Proposal
from drymodel.data.survey.table import Table, follows_from, take_group, take_roles
from drymodel.errors import InputError

_VISCOMETER = r"dial|fann?\b|rpm|theta|θ|\b(r|fann?) ?(600|300|200|100|6|3)\b|^[nk]$"


def propose_mud(table: Table, dial600: str, dial300: str, proposal: Proposal) -> list[str]:
    group = take_group(table, proposal)
    dials = [table.frame[dial600], table.frame[dial300]]
    inputs = [
        header
        for header in table.headers
        if header not in group and table.can_be_input(header)
        if not (is_viscosity(header) or re.search(_VISCOMETER, folded(header)))
        if header not in table.numeric or not follows_from(table.frame[header], dials)
    ]
    if not inputs:
        raise InputError(
            "This table has dial readings but nothing to predict them from, such as density or "
            "funnel time. To fit flow curves to the readings, use `drymodel rheology`."
        )
    take_roles(table, proposal, inputs, ["av", "pv", "yp"])
    mud = proposal.data["mud"] = {"dial600": table.name(dial600), "dial300": table.name(dial300)}
    density = table.first(lambda h: re.search(r"dens|mud weight|\bmw\b|\brho\b", folded(h)))
    funnel = table.first(lambda h: re.search(r"funnel|marsh|\bm?fv", folded(h)))
    if density and funnel:
        mud |= {"density": table.name(density), "funnel": table.name(funnel)}
        if unit := density_unit_in(density):
            mud["density_unit"] = unit
        else:
            proposal.assumed.append(
                f"{density!r} names no unit. To compare with the known correlations, add "
                "data.mud.density_unit: g/cm3, ppg or lb/ft3."
            )
    return [*group, *inputs, dial600, dial300]


def dial_columns(table: Table) -> tuple[str, str] | None:
    speeds = {dial_speed(header): header for header in reversed(table.numeric)}
    return (speeds[600], speeds[300]) if 600 in speeds and 300 in speeds else None
