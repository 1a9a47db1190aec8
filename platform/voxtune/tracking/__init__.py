"""Runs and models in MLflow. The only code that imports MLflow."""
