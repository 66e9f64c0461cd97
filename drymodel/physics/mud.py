"""A mud's viscosities from viscometer dial readings, and the known Marsh funnel correlations."""

from drymodel.arrays import Array

# One of each unit in g/cm³, from the exact pound, US gallon and foot.
DENSITY_UNITS = {
    "g/cm3": 1.0,
    "kg/m3": 0.001,
    "ppg": 453.59237 / 3785.411784,
    "lb/ft3": 453.59237 / 28316.846592,
}

# AV = density * (funnel - offset), in cP, g/cm³ and seconds.
FUNNEL_OFFSETS_S = {"av_pitt": 25.0, "av_almahdawi": 28.0}


def dial_properties(dial600: Array, dial300: Array) -> dict[str, Array]:
    """Apparent and plastic viscosity in cP, and the yield point in lbf/100 ft²."""
    plastic = dial600 - dial300
    return {"av": dial600 / 2, "pv": plastic, "yp": dial300 - plastic}


def funnel_baselines(density_g_cm3: Array, funnel_s: Array) -> dict[str, Array]:
    """Apparent viscosity in cP by Pitt's and by Almahdawi's correlation."""
    return {name: density_g_cm3 * (funnel_s - offset) for name, offset in FUNNEL_OFFSETS_S.items()}
