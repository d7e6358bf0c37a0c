"""Hosted models, on the official async SDKs."""
