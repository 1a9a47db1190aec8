"""PostgreSQL, SeaweedFS and MLflow: how each is configured, started and reached."""
