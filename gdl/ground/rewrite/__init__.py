"""Rules to rules with the same meaning that are cheaper to evaluate.

A *call* is a literal that reads a relation. A relation is *wide* if it varies with the state and its domains allow very
many atoms: `calls` and `parts` cut those down, before `planner` chooses the rewritings of each rule. A *table* is a
static relation. Helper relations have a `;` in their name, which no name in a game can.
"""
