"""Playing a game many times over: random playouts, samples of play, and the whole state graph."""
