"""Inductive logic programming: hand tasks to learners, and score what they learn.

A *learner* is given a *problem*, which is a task's training examples and types, and answers with a *program* or
with *predictions*. A task splits into *sub-targets*, one for each flat predicate among its atoms, such as
`legal_mark` and `legal`. A *system* is a published learner that takes one sub-target at a time, from files in its
own format, which are called an *export*. A *run* is a folder of *jobs*, each of one learner on one task with one
seed.

`programs` reads answers, `scoring` judges them, `learners` produces them, and `runs` joins the three.
"""
