"""Celery workers and the state of their queues."""
