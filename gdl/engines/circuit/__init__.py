"""Ground rules as a Boolean circuit, evaluated on 512 states at once.

A *propnet* is a game's circuit. A *wire* holds one bit for each SIMD *lane*, and each lane is a state. A *gate* is a
row `(head, a, b, c)` that adds `a and b and not c` to the wire `head`. Rows with the same head are next to each
other, and their sum is its value. The gates fall into *sections*, so that what is not asked for is not computed.
Outside the circuit a state is *packed*, with one bit for each fact.
"""
