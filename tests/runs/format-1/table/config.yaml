# The data is simulated.
name: table
seed: 1
data:
  sheet: []
  encoding: null
  delimiter: null
  decimal: null
  columns: {}
  path: ../table.csv
  inputs: [a, b, soil]
  targets: [y]
  group: null
  categorical: []
  drying: null
  mud: null
  blocks: []
  from_names: {}
  fill_down: []
  where: {}
  exclude: []
  units: {}
  simulated: false
split: {holdout: 0.2, train: 0.7, validation: 0.15, test: 0.15, by: row}
compare: null
crossval: none
models:
  auto:
    type: auto
    fit_on: [train]
