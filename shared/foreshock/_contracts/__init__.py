"""Contracts: the fields that a producer promises, how two versions differ, and which columns those fields land in."""
