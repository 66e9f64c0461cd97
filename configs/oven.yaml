# yaml-language-server: $schema=drymodel.schema.json
# From a lab's workbook to diffusivity, thin-layer equations and a model for new temperatures.
# THE DATA IS SIMULATED.
name: oven

data:
  path: ../datasets/oven.xlsx
  inputs: [time_min, temperature_c]
  targets: [mr]
  drying:
    time: time_min
    time_unit: min
    mass: mass_g
    dry_mass: dry_g
    temperature_c: temperature_c  # for the activation energy
    geometry: slab                # with the next line, for the diffusivity
    half_thickness_mm: 3
  blocks:                         # each sheet has time in A, and a sample in each of B, C and D
    - sheet: [50 °C, 60 °C, 70 °C, 80 °C]
      first_row: 6
      columns: {time_min: A, mass_g: [B, C, D]}
      cells: {dry_g: [B3, C3, D3]}
  from_names: {temperature_c: "{} °C"}

models:
  kinetic: {type: kinetic}        # predicts temperatures that were never run
  thin_layer: {type: thin_layer}  # Page, Midilli and the rest, curve by curve
  ann: {type: mlp, neurons: 5}
