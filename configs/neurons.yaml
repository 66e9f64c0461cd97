# yaml-language-server: $schema=drymodel.schema.json
# The drying paper's search for its number of neurons. THE DATA IS SIMULATED.
name: neurons
seed: 1

data:
  path: ../datasets/sludge.csv
  inputs: [time_min, batch_g]
  targets: [mr, dr]
  group: curve
  drying: {time: time_min, time_unit: min, mass: reading_g, dry_mass: dry_g}

models:
  ann:
    type: mlp
    neurons: {try: [2, 3, 5, 10, 15, 20, 25, 30]}   # any setting can be searched like this
    restarts: 5                                     # so that no size wins by one lucky start
