"""Tables from MiniGrid and Atari environments, by a breadth-first search over saved emulator states.

Environments go by their names in BRIDGE, such as `MiniGrid-Empty-5x5-v0` and `freeway_10_fs30`.
"""
