"""Making tabular MDPs from games and from emulators."""
