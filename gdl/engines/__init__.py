"""What evaluates a game's rules in its states.

An *engine* is one of two ways to do so: the circuit, which is made from the ground program, or the interpreter.
A *reasoner* is an engine set up for one game, and `Reasoner` is the protocol that both follow. An *evaluation* is all
that the rules say of a state before anybody moves. A *state space* numbers the states that a search has reached.
`Query` evaluates rules that need not be a game's.
"""
