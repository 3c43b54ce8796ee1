"""Steering by examples: which cases to ask about, and the clusters that the answers mean."""
