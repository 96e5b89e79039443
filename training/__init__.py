"""Trains the network that reads replies. `docs/verdicts.md` says how to use it."""
