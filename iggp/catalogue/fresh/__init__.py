"""Fresh games: new GDL games with types, each made from a level and a seed.

A *mechanic* is a file of GDL under `rules/`, such as a way to move or to win. It has *holes*: literals in capitals,
which a *phrase* fills with some literals and with the words for them. The *grammar* draws a *condition* for each
mechanic, and the *features* that it rests on, which are helper relations about a site of the board.

A *draft* is one whole game. Each *part* of it is drawn from a random stream of its own, and a *plan* says how often
each has been drawn again. `composing` makes a draft, `structure` measures it, `playtests` plays it, and `making` draws
the parts that are at fault again until there is none.

A name gives the same text for ever. So any change here that alters one game, even a comment in `rules/`, makes
another generator, which must have another name.
"""
