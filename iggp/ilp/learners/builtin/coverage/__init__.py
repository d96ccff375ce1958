"""What a clause derives from the training examples, worked out for 64 examples at a time.

The *database* holds the task's backgrounds and statics as numbered relations, with a bit for each fact in each
example. A *word* is 64 of those bits. A *group* is one atom of a sub-target in one word of examples, so a set of
cases is an array with a word for each group. A *helper* is a relation that the learner defines itself.
"""
