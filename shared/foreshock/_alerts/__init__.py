"""Telling owners in Slack and Jira.

A host says what it has seen (`checks`, `runs`), `ledger` keeps that in the store, and `delivery` sends what is due.
"""
