"""Tables from MiniGrid, Atari and Procgen environments, by a breadth-first search over saved emulator states.

Environments go by their names in BRIDGE, such as `MiniGrid-Empty-5x5-v0`, `freeway_10_fs30` and
`maze_easy_l0_30_fs1`.
"""
