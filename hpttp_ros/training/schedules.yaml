# Each network's published schedule: the defaults of `--network NAME`, which any flag overrides.
# `decay_every` is a share of the training, so `--steps` compresses a schedule and keeps its shape.
ressup: {optimizer: sgd, learning_rate: 5.0e-3, decay: 0.95, decay_every: 0.1, weight_decay: 0.0, clip: 5.0, batch_size: 16, steps: 100000}
ltd: {optimizer: adam, learning_rate: 5.0e-4, decay: 0.96, decay_every: 0.04, weight_decay: 0.0, clip: 1.0, batch_size: 16, epochs: 50}
hisrep: {optimizer: adam, learning_rate: 5.0e-4, decay: 0.955, decay_every: 0.02, weight_decay: 0.0, clip: 1.0e+4, batch_size: 32, epochs: 50}
# Its authors' limit of 5000 epochs is nominal, and they do not clip.
msrgcn: {optimizer: adam, learning_rate: 2.0e-4, decay: 0.98, decay_every: 0.04, weight_decay: 0.0, clip: 1.0e+12, batch_size: 16, epochs: 50}
pgbig: {optimizer: adam, learning_rate: 5.0e-3, decay: 0.955, decay_every: 0.02, weight_decay: 0.0, clip: 1.0e+4, batch_size: 16, epochs: 50}
spgsn: {optimizer: adam, learning_rate: 1.0e-3, decay: 0.96, decay_every: 0.04, weight_decay: 0.0, clip: 1.0, batch_size: 32, epochs: 50}
simlpe: {optimizer: adam, learning_rate: 3.0e-4, decay: 0.03333, decay_every: 0.75, weight_decay: 1.0e-4, clip: 1.0e+12, batch_size: 256, steps: 40000, reversed_share: 0.5}
