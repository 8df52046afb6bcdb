"""Seeded random graphs, and their trial on a GPU. docs/proof.md describes both."""
