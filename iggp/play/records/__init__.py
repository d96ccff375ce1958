"""Records of matches: reading them from files, writing them, and checking them against a game's rules.

A *record* is what is known of one match. A *transcript* is a record as a file spells it, with its terms still in
text. A *step* is one joint move, and steps are counted from 1. State 0 is the start, and state n follows step n.

`record` holds a match in memory, `files` reads and writes, `ggp_base` and `xml_forms` know other programs' forms,
and `replay` plays a record again by the rules.
"""
