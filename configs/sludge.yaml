# yaml-language-server: $schema=drymodel.schema.json
# The drying paper's study: drilling sludge in a 120 W microwave, three batch sizes in triplicate.
# THE DATA IS SIMULATED. For your own readings: drymodel train sludge.yaml --data readings.csv
name: sludge
seed: 1

data:
  path: ../datasets/sludge.csv
  inputs: [time_min, batch_g]
  targets: [mr, dr]               # moisture ratio and drying rate: a model is fitted for each
  group: curve                    # the column that names one experiment
  drying:
    time: time_min
    time_unit: min
    mass: reading_g               # the balance reading, without the dish
    dry_mass: dry_g
    power_w: 120                  # for the energy use

# A fifth of the rows is set aside. The other three shares divide the rest.
split: {holdout: 0.2, train: 0.7, validation: 0.15, test: 0.15}

models:
  ann: {type: mlp, neurons: 25, activation: tansig, trainer: lm, epochs: 1000}
  anfis: {type: anfis, memberships: 3, epochs: 500, fit_on: [train, validation, test]}
  # To predict a batch size that was never run, add:
  # kinetic: {type: kinetic}

compare: {by: batch_g, alpha: 0.01}   # ANOVA and LSD letters: the readings and each model
crossval: {leave_out: [batch_g]}      # predict each batch size from the other two
