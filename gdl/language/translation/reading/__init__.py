"""From a text in infix, Prolog or ASP syntax to sentences like those of KIF."""
