"""All that only two-player games need.

`policy`, `analysis`, `matches`, `levels` and `review` serve any `Game`. `tables` is for every game
that is small enough to enumerate, and `connect_four` for that game's network.
"""
