"""Experiments that join games, MDPs and learners.

A *study* repeats the experiments of one source. Its *settings*, the seed and the size among them, decide its
results. A *run* does the study's *jobs* and keeps each in a folder, from which it can be resumed. It ends
with tidy *tables*, figures, and *claims*: what the source found, what the run found, and whether they agree.

Each study has a folder, whose `run` fills in a `study.Study` record and runs it. `runs` and `layout` keep the
run's folder, and `evidence` judges every claim.
`game_setup`, `q_learning` and `deep/` are what several studies use.
"""
