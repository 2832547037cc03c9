"""Metrics, protocols, significance and tuning."""
