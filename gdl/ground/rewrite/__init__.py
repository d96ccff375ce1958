"""Rules to rules with the same meaning that are cheaper to evaluate.

Helper relations have a `;` in their name, which no name in a game can.
"""
