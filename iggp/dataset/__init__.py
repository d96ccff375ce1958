"""Datasets for rule learning: their files, their examples in memory, and their making and checking.

A *dataset* is a folder of tasks, with the rules and types that they were made from. A *task* is a game and a
*target*, and is kept in three *splits*: train, validate and test. An *example* is a *triple* of background,
positive and negative atoms. An atom is *flat* if its compound last argument is joined to its relation, as in
`legal_mark(white, 1, 2)`. The *statics* are the atoms that hold in every example.

`atoms`, `sets` and `task` hold examples in memory, and `layout` and `folder` find them on disk. `formats` reads and
writes files, `typing` has the types, `generate` makes a dataset, and `audit` checks one.
"""
