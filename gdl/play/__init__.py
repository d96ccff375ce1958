"""Playing a game many times over, on any engine.

A *playout* is a random game of which only the end is kept. An *episode* is one whose states and moves are kept too.
A *step* is a state with a joint move, a *sample* is some states and steps, and the *graph* has all of them.
"""
