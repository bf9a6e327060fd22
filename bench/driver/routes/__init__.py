"""`bench/run routes`: every route and command, at three sizes."""
